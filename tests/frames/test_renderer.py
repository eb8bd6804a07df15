import subprocess
import sys
from pathlib import Path

import numpy as np

import sandbox

NEAR, AWAY = sandbox.Camera((0, 2, 3), (0, 0, 0)), sandbox.Camera((100, 2, 3), (100, 0, 0))


def two_floors():
    corners = [[-2, 0, -2], [-2, 0, 2], [2, 0, 2], [2, 0, -2]]
    places = np.tile(np.eye(4), (2, 1, 1))
    places[1, 0, 3] = 100
    return sandbox.Scene([sandbox.Mesh(corners, [[0, 1, 2], [0, 2, 3]])], [0, 0], places)


def test_a_resized_renderer_gives_the_frame_of_one_made_at_that_size_and_builds_nothing():
    made, resized = (
        sandbox.Renderer(two_floors(), policy="radius:10", size=size, spp=1, history=1)
        for size in ((24, 16), (8, 8))
    )
    made.render(NEAR), resized.render(NEAR)
    streamer = resized.streamer
    resized.resize((24, 16))
    assert np.array_equal(resized.render(NEAR).linear, made.render(NEAR).linear)
    assert resized.streamer is streamer


def test_the_policy_follows_the_player_and_not_the_camera():
    seen = []

    def policy(view):
        seen.append(view.distance.argmin())
        return np.where(view.distance < 10, 0, sandbox.ABSENT)

    renderer = sandbox.Renderer(two_floors(), policy=policy, size=(8, 8), spp=1)
    renderer.render(AWAY, player=NEAR), renderer.render(AWAY)
    assert seen == [0, 1]


def test_a_plain_picture_imports_neither_scipy_nor_the_worlds_nor_the_passes():
    slow = ("scipy", "sandbox.worlds", "sandbox.frames.passes")
    code = f"import sys, sandbox.frames.trace; assert not sys.modules.keys() & set({slow})"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)
