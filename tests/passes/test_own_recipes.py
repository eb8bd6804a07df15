from pathlib import Path

import numpy as np
import pytest

import sandbox
from sandbox import passes

CAMERA = sandbox.Camera((0, 1, 5), (0, 1, 0), fov=40)
SIZE = (40, 30)


@pytest.fixture(scope="module")
def box():
    return sandbox.load(Path(__file__).parents[2] / "data/cornell.obj")


def grey(shot):
    ambient = passes.Buffer.of(np.full((shot.size[1], shot.size[0], 3), 0.25))
    return passes.combine(shot, passes.gbuffer(shot), ambient=ambient)


def test_a_recipe_gives_what_is_seen_and_its_parts(box):
    picture = sandbox.trace(box, CAMERA, frame=grey, sky=(1, 2, 3), size=SIZE, spp=1)
    surface, emission = picture.channel("mask").linear[..., None] > 0, picture.channel("emission").linear
    assert 0.2 < surface.mean() < 0.9
    np.testing.assert_allclose(picture.linear, np.where(surface, emission + 0.25, (1, 2, 3)), rtol=1e-5)
    direct, indirect = (picture.channel(name).linear for name in ("direct", "indirect"))
    np.testing.assert_allclose(direct + indirect, picture.linear, rtol=1e-5)


def test_only_a_first_frame_is_repeated_and_its_edges_are_smooth(box):
    runs = []

    def counted(shot):
        runs.append(shot.spp)
        return grey(shot), passes.Buffer.of(np.full((SIZE[1], SIZE[0], 3), 0.2))

    renderer = sandbox.Renderer(box, sandbox.Lighting(sky=1, emission=0), frame=counted, size=SIZE, spp=4)
    first, second = renderer.render(CAMERA), renderer.render(CAMERA)
    assert runs == [1, 1, 1, 1, 4] and (first.pixels == 51).all()
    assert [len(np.unique(p.linear.round(3))) > 2 for p in (first, second)] == [True, False]


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        (lambda shot: None, "must be a Buffer"),
        (lambda shot: passes.depth(shot, passes.gbuffer(shot)), "must have 3 channels, not 1"),
        (lambda shot: passes.combine(shot, passes.gbuffer(shot, scale=0.5)), "must be 40 x 30, not 20 x 15"),
        (lambda shot: passes.combine(passes.gbuffer(shot)), "shot first"),
        (lambda shot: passes.depth(shot, 3), "what the gbuffer pass gives"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(box, recipe, message):
    with pytest.raises(sandbox.InputError, match=message):
        sandbox.trace(box, CAMERA, frame=recipe, sky=1, size=SIZE, spp=1)
