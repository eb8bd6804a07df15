"""Keys and the mouse move the camera by the clock, and frames get the size that the clock allows."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from view_scenes import START, finish, opened, wound

from sandbox import Camera
from sandbox.viewer.pilot import Pilot
from sandbox.viewer.resolution import Resolution


@pytest.mark.parametrize(
    ("keys", "way"),
    [
        ("w", (0, 0, -2)),
        ("arrowdown", (0, 0, 2)),
        ("a", (-2, 0, 0)),
        ("e", (0, 2, 0)),
        ("q shift", (0, -8, 0)),
        ("w d", (2**0.5, 0, -(2**0.5))),
        ("w arrowup", (0, 0, -2)),
        ("w s x", (0, 0, 0)),
    ],
)
def test_keys_walk_on_the_level_wherever_the_camera_looks(keys, way):
    camera = Camera((1, 2, 3), (1, 7, -2))
    pilot = Pilot(camera, speed=4)
    for key in keys.split():
        pilot.press(key)
    assert pilot.advance(0.5) == any(way)
    assert np.subtract(pilot.camera.eye, camera.eye) == pytest.approx(way)
    assert pilot.camera.axes() == pytest.approx(camera.axes())


def test_dragging_right_and_down_looks_right_and_down():
    pilot = Pilot(START, speed=1)
    pilot.drag(0.2, 0.1)
    pilot.advance(1)
    x, y, z = pilot.camera.axes()[2]
    assert np.degrees([math.atan2(x, -z), math.asin(y)]) == pytest.approx([15, -7.5])
    assert pilot.camera.eye == START.eye and not pilot.is_steered


def test_from_straight_above_forward_is_up_the_picture():
    pilot = Pilot(Camera((0, 9, 0), (0, 0, 0), up=(1, 0, 0)), speed=1)
    pilot.press("w")
    pilot.advance(1)
    assert pilot.camera.eye == pytest.approx((1, 9, 0))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("wasdqe"), st.floats(-9, 9), st.floats(-9, 9)), max_size=12))
def test_no_steering_rolls_the_camera_or_outruns_its_speed(moves):
    pilot = Pilot(START, speed=2)
    for key, right, down in moves:
        before = pilot.camera.eye
        pilot.press(key)
        pilot.drag(right, down)
        pilot.advance(0.1)
        assert math.dist(before, pilot.camera.eye) <= 0.2 + 1e-9
        assert abs(pilot.camera.axes()[0, 1]) < 1e-9 and pilot.camera.axes()[1, 1] > 0


@pytest.mark.parametrize("per_sample", [1e-6, 5e-5])
def test_the_way_walked_follows_the_clock_and_not_the_frames(monkeypatch, per_sample):
    clock, seen = wound(monkeypatch, per_sample), []
    view = finish(opened(clock, policy=lambda view: seen.append(view.velocity) or 0))
    view.press("W")
    view.frame()
    began, start = clock(), view.camera.eye[2]
    while clock() < began + 0.3:
        view.frame()
    assert start - view.camera.eye[2] == pytest.approx(6 * (clock() - began))
    assert seen[-1] == pytest.approx((0, 0, -6))


def test_a_tap_between_two_frames_is_one_step_however_long_the_rest_was(monkeypatch):
    clock = wound(monkeypatch)
    view = finish(opened(clock, fps=12))
    clock.now += 100
    view.press("w")
    view.release("w")
    assert finish(view).camera.eye == pytest.approx((0, 1.5, -0.5))
    view.press("w", is_repeat=True)
    view.release("w")
    assert finish(view).camera.eye == pytest.approx((0, 1.5, -0.5))
    view.press("r")
    assert finish(view).camera == START


def test_a_key_does_not_stick_when_the_keyboard_goes_elsewhere(monkeypatch):
    view = opened(wound(monkeypatch))
    view.press("w")
    view.press("Alt")
    assert finish(view).camera.eye[2] == pytest.approx(-0.5)


def test_only_a_button_that_went_down_in_the_picture_drags(monkeypatch):
    view = opened(wound(monkeypatch))
    for event in ((5, 5), (9, 9), (9, 9, True), (9, 9, False), (20, 9), (30, 9)):
        view.point(*event)
    assert finish(view).camera == START
    for event in ((9, 9, True), (15, 9), (18, 9, False)):
        view.point(*event)
    assert finish(view).camera.axes()[2, 0] == pytest.approx(math.sin(math.radians(75 * 9 / 36)))


@pytest.mark.parametrize(("fixed", "cost"), [(0, 1e-6), (0.03, 2e-6), (0.001, 3e-7)])
def test_the_size_settles_where_a_frame_fits_the_budget(fixed, cost):
    resolution, random, sizes = Resolution(0.08), np.random.default_rng(0), []
    for frame in range(90):
        sizes.append(resolution.moving((1600, 900)))
        stall = 3.0 * (frame % 10 == 9)
        resolution.took(
            (fixed + cost * math.prod(sizes[-1])) * random.uniform(0.95, 1.05) + stall, sizes[-1], (1600, 900)
        )
    assert len(set(sizes[30:])) == 1 and sizes[-1][0] / sizes[-1][1] == pytest.approx(16 / 9, abs=0.01)
    assert 0.6 * 0.08 < fixed + cost * math.prod(sizes[-1]) < 1.25 * 0.08


@pytest.mark.parametrize(("cost", "size"), [(1e-9, (1600, 900)), (1.0, (128, 72))])
def test_the_size_has_its_limits(cost, size):
    resolution = Resolution(0.08)
    for _ in range(30):
        resolution.took(cost * math.prod(now := resolution.moving((1600, 900))), now, (1600, 900))
    assert now == size


@pytest.mark.parametrize(
    ("fixed", "cost", "least", "longest"),
    [(0, 1e-7, 1600, 0.8), (0.02, 2e-6, 550, 1), (0, 2e-5, 190, 1), (1.5, 2e-6, 1000, 6)],
)
def test_a_still_frame_is_as_large_as_it_can_be_without_keeping_a_key_waiting(fixed, cost, least, longest):
    resolution, full, idle, sizes = Resolution(0.08), (1600, 900), 0, set()
    for _ in range(20):
        size = resolution.moving(full)
        resolution.took(fixed + cost * math.prod(size), size, full)
    while idle < 100:
        sizes.add(size := resolution.still(full, size, idle))
        seconds = fixed + cost * math.prod(size)
        assert seconds < min(max(0.26 * idle, fixed + 0.2), longest)
        resolution.took(seconds, size, full)
        idle += seconds
    assert size[0] >= least and len(sizes) <= 6


def test_frames_grow_while_still_and_shrink_at_the_first_key(monkeypatch):
    clock = wound(monkeypatch, 8e-6)
    view, widths = opened(clock, size=(400, 224), spp=2, bounces=0, denoise=False, linger=0), []
    assert view.picture.linear.shape == (224, 400, 3)
    view.press("w")
    for _ in range(6):
        view.frame()
    view.release("w")
    began = clock()
    while view.is_busy:
        assert view.frame().shape == (224, 400, 3)
        widths.append(view.picture.linear.shape[1])
    assert widths == sorted(widths) and len({*widths}) == 3 and widths[-1] == 400 and clock() - began < 7
    view.press("d")
    began = clock()
    view.frame()
    assert clock() - began < 1.25 / 12
