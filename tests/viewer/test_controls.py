"""Policies, the radius, frozen streaming, the map, failures and closing."""

import gc
import math
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from view_scenes import START, finish, opened, street, wound

import sandbox
from sandbox import ABSENT, Camera, InputError, Streamer, policies
from sandbox.study.resident_map import LEVEL_COLOURS
from sandbox.viewer.menu import Menu, offered

FAR = Camera((0, 1.5, -40), (0, 1.5, -50))


@pytest.fixture
def clock(monkeypatch):
    return wound(monkeypatch)


def levels(view):
    return finish(view).renderer.streamer.levels.tolist()


def settled(policy, camera=START, size=(64, 36)):
    streamer = Streamer(street(), policy)
    streamer.step(camera, size)
    return streamer.levels.tolist()


def test_the_policy_sees_one_size_and_keeps_its_streamer_while_frames_change_size(monkeypatch):
    def large(view):
        seen.append(view.size)
        return np.where(view.pixels > 50, 0, ABSENT)

    seen, sizes = [], set()
    view = opened(wound(monkeypatch, 1e-5), policy=large, size=(320, 180), spp=1, bounces=0, linger=0)
    streamer, expected = view.renderer.streamer, settled(large, size=(320, 180))
    view.camera = Camera(START.eye, (1, 1.5, -10))
    while view.is_busy:
        view.frame()
        sizes.add(view.picture.linear.shape)
        assert view.renderer.streamer is streamer and streamer.levels.tolist() == expected
    assert len(sizes) > 1 and set(seen) == {(320, 180)} and expected != settled(large, size=(128, 72))


def test_frozen_streaming_leaves_the_player_behind(clock):
    view = opened(clock, policy="radius:8", hysteresis=0)
    view.press("f")
    view.camera = FAR
    assert levels(view) == settled("radius:8") and view.player == START
    view.radius = 15
    assert levels(view) == settled("radius:15")
    view.press("f", is_repeat=True)
    assert view.frozen
    view.press("f")
    assert levels(view) == settled("radius:15", FAR) != settled("radius:15")


def test_every_policy_of_the_menu_runs_with_and_without_a_radius(clock):
    view = opened(clock, policy={"mine": lambda view: 1})
    assert view.menu.names[0] == "mine" and {"all", "radius", "metro", "unreal"} < {*view.menu.names}
    for name in view.menu.names:
        view.policy = name
        for radius in (view.radius, 6):
            view.radius = radius
            view.frame()
            assert view.message == "" and view.controls()["policy"] == name


def test_a_policys_own_budget_goes_with_it(clock):
    view = opened(clock, policy="unreal")
    assert " of 400 MB" in view.figures["Resident"]
    view.policy = "radius:8"
    record = finish(view).record
    assert view.figures["Resident"].startswith(f"{record.bytes / 2**20:.2f} MB, 3 of 11 pieces")


@pytest.mark.parametrize(
    ("spec", "own", "narrowed"),
    [
        ("all", math.inf, "radius:20"),
        ("tiles:size=16,radius=33", 33, "tiles:size=16,radius=20"),
        ("radius:50 & level:2", 50, "radius:20 & level:2"),
        ("solid_angle", math.inf, "solid_angle & radius:20"),
        ("radius:50 | linger:80", math.inf, "(radius:50 | linger:80) & radius:20"),
    ],
)
def test_the_radius_is_the_policys_own_or_else_cuts_it_off(spec, own, narrowed):
    menu = Menu(offered(spec), 100)
    assert menu.radius == own and own in menu.radii
    menu.set_radius(20)
    assert menu.policy == policies.parse(narrowed)
    menu.set_radius(own)
    assert menu.policy == policies.parse(spec)


def test_brackets_step_the_radius_of_a_function(clock):
    def near(view, radius=5):
        return np.where(view.distance <= radius, 0, ABSENT)

    view = opened(clock, policy=near)
    for key in "]]]]]][":
        view.press(key)
    assert view.radius == 15 and levels(view) == settled("radius:15") != settled("radius:5")


def test_the_map_shows_residents_and_marks_a_camera_that_has_left_the_player(clock):
    def counts():
        corner = view.frame()[:, 160:].astype(int)
        resident = np.abs(corner - 0.86 * np.array(LEVEL_COLOURS[0])).max(axis=2) < 12
        return resident.sum(), (corner == (255, 140, 40)).all(axis=2).sum()

    view = opened(clock, policy="radius:8", size=(320, 180), bounces=0, denoise=False, exposure=-30)
    few, marked = counts()
    view.frozen, view.camera, view.radius = True, FAR, 60
    assert marked == 0 and counts()[0] > few and counts()[1] > 0


@pytest.mark.parametrize("fault", [ZeroDivisionError("<b>no</b>"), SystemExit(3), None])
def test_a_policy_that_fails_leaves_what_is_resident_and_the_view_goes_on(clock, fault):
    def fragile(view):
        if view.eye[2] < -1 and fault:
            raise fault
        return np.where(view.distance < 8, 0, ABSENT) if view.eye[2] >= -1 else "nonsense"

    view = opened(clock, policy=fragile)
    view.camera = FAR
    assert levels(view) == settled("radius:8") and view.picture.linear.mean() > 0.01
    assert view.message.startswith("The policy fragile failed") and view.figures["Policy"] == "failed"
    assert view.error is fault or "nonsense" in view.message
    assert fault is None or f"{type(fault).__name__}: {fault} (in fragile, test_controls.py" in view.message
    view.policy = "radius:8"
    assert levels(view) == settled("radius:8", FAR) and (view.message, view.error) == ("", None)


def test_a_mended_file_is_read_when_its_policy_is_chosen_again(clock, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("def policy(view):\n    return 1 / 0\n")
    view = opened(clock, policy=f"{file}:policy")
    assert "line 2: ZeroDivisionError" in view.message and set(levels(view)) == {ABSENT}
    file.write_text("def policy(view):\n    return 0\n")
    view.control("policy", view.menu.name)
    assert set(levels(view)) == {0} and view.message == ""


def test_a_frame_that_cannot_be_made_stops_the_view_until_it_can(clock):
    view = opened(clock)
    last, view.camera = view.pixels, Camera((0, 1e12, 0), (0, 0, 0))
    assert finish(view).pixels is last and "The view has stopped. the camera is over" in view.message
    view.press("r")
    assert finish(view).message == "" and view.renderer


def test_refused_controls_change_nothing(clock):
    view = finish(opened(clock, policy="radius:8"))
    before = view.controls()
    bad = {"policy": "radios", "radius": -1, "channel": "x", "size": (0, 4), "camera": 3, "speed": 0}
    for name, value in bad.items():
        with pytest.raises(InputError):
            setattr(view, name, value)
    assert view.controls() == before
    view.control("policy", "radios")
    assert "no policy named 'radios'" in finish(view).message and view.policy == policies.Radius(8)


@pytest.mark.parametrize(
    "bad",
    [
        {"sizes": 3},
        {"fps": 0},
        {"speed": -1},
        {"channel": "x"},
        {"policy": []},
        {"policy": "x"},
        {"frame": "reference", "policy": "all"},
        {"eye": (0, 1e12, 0)},
    ],
    ids=str,
)
def test_bad_keywords_are_refused(clock, bad):
    with pytest.raises(InputError):
        opened(clock, **bad)


def test_an_animation_plays_by_the_clock_and_refines_when_paused(clock):
    def sliding(time, eye):
        transforms = still.transforms[1:2].copy()
        transforms[0, 0, 3] -= 20 * time
        return sandbox.Pose(transforms)

    still = street()
    scene = street(animation=SimpleNamespace(instances=(1,), pose=sliding))
    view = opened(clock, scene, spp=64)
    start = view.time
    for _ in range(3):
        clock.now += 0.049
        view.frame()
    assert view.time - start == pytest.approx(0.15) and view.is_busy
    view.press("p")
    own = {"size": (64, 36), "bounces": 1, "lighting": sandbox.Lighting(), "spp": 64}
    truth = sandbox.trace(scene, time=view.time, **own).linear
    assert np.abs(finish(view).picture.linear - truth).mean() < 0.02 * truth.mean()


def test_closing_frees_the_renderer_and_the_scene_even_after_a_failure(clock):
    view = opened(clock, scene := street(), policy=lambda view: sys.exit())
    held = [weakref.ref(part) for part in (scene, view.renderer, view.renderer.streamer.scene)]
    del scene
    gc.collect()
    assert all(reference() for reference in held)
    view.close()
    assert not any(reference() for reference in held)
    view.press("w")
    assert not view.is_busy and view.frame() is view.pixels and view.picture.linear.any()


def test_a_walk_over_land_starts_on_it_with_the_light_of_trace(clock):
    world = sandbox.worlds.open_world(size=128)
    bare = sandbox.Scene(world.meshes, world.instance_mesh, world.transforms)
    view = opened(clock, bare, lighting=None, speed=None)
    assert sandbox.RayCaster(bare).intersect(view.camera.eye, (0, -1, 0)).t[0] < 2.5 and view.speed == 10
