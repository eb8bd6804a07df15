import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox import Camera, InputError, paths

CORNER = [(0, 1, 0), (0, 1, -10), (10, 1, -10)]


def forwards(path):
    return np.array([camera.axes()[2] for camera in path])


def turns(path):
    ahead = forwards(path)
    return np.degrees(np.arccos((ahead[1:] * ahead[:-1]).sum(axis=1).clip(-1, 1)))


def test_a_path_is_an_immutable_sequence():
    cameras = [Camera((i, 0, 0), (i, 0, -1), 40 + i, (0, 1, i)) for i in range(5)]
    path = paths.Path(cameras, fps=10)
    assert list(path) == cameras and path[-1] == cameras[-1] and path[np.int64(1)] == cameras[1]
    assert list(path[::-2]) == cameras[::-2] and path[1:].fps == 10 and len(path[5:]) == 0
    assert path[:2] + path[2:] == path == pickle.loads(pickle.dumps(path))
    assert len({path, path[:], path[1:]}) == 2
    assert repr(path) == "<Path: 5 frames at 10 fps, 0.5 s, 4.0 m>"
    with pytest.raises(ValueError, match="read-only"):
        path.eyes[0] = 1
    with pytest.raises(AttributeError):
        path.fps = 5
    with pytest.raises(IndexError, match="no frame 5"):
        path[5]


def test_frames_are_spread_evenly_and_face_along_the_legs():
    path = paths.waypoints(CORNER, frames=5, fov=45)
    assert np.allclose(path.eyes, [(0, 1, 0), (0, 1, -5), (0, 1, -10), (5, 1, -10), (10, 1, -10)])
    assert np.allclose(forwards(path), [(0, 0, -1)] * 2 + [(0.5**0.5, 0, -(0.5**0.5))] + [(1, 0, 0)] * 2)
    assert path[0].fov == 45


@pytest.mark.parametrize("speed, fps, step", [(None, 30, 1.4 / 30), (5, 10, 0.5)])
def test_a_speed_is_kept_and_the_end_is_reached(speed, fps, step):
    path = paths.waypoints([(0, 0, 0), (3, 0, 4)], speed=speed, fps=fps)
    steps = np.linalg.norm(np.diff(path.eyes, axis=0), axis=1)
    assert np.allclose(steps[:-1], step) and 1e-6 < steps[-1] < step + 1e-9
    assert path[-1].eye == (3, 0, 4) and path.fps == fps


def test_frames_with_a_speed_go_back_along_an_open_path_and_round_a_closed_one():
    there_and_back = paths.waypoints([(0, 0, 0), (2, 0, 0)], frames=12, speed=1, fps=1)
    assert np.allclose(there_and_back.eyes[:, 0], [0, 1, 2, 1] * 3)
    assert np.allclose(forwards(there_and_back)[1::2, 0], [1, -1] * 3)
    square = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)]
    assert np.allclose(paths.waypoints([*square, square[0]], frames=12, speed=1, fps=1).eyes, square * 3)


@pytest.mark.parametrize("last", [(10, 1, -10), (0, 1, 0), (-0.01, 1, 0), (0, 11, -10), (0, -9, -10)])
def test_turns_are_smooth_even_when_doubling_back_or_going_straight_up(last):
    path = paths.waypoints([*CORNER[:2], last])
    assert turns(path).max() < 12 and turns(path).sum() > 75
    assert np.allclose(forwards(path)[0], (0, 0, -1))


def test_a_heading_across_south_turns_the_short_way():
    assert turns(paths.waypoints([(0, 0, 0), (1, 0, -10), (0, 0, -20)])).sum() < 12


def test_one_point_one_frame_and_repeats():
    assert list(paths.waypoints([(1, 2, 3)])) == [paths.waypoints([(1, 2, 3)] * 4, frames=3)[2]]
    assert np.allclose(forwards(paths.waypoints([(1, 2, 3)], frames=2)), (0, 0, -1))
    assert paths.waypoints(CORNER, frames=1)[0] == paths.waypoints(CORNER)[0]
    assert paths.waypoints(np.repeat(CORNER, 2, axis=0)) == paths.waypoints(CORNER)


def test_tilt_raises_the_gaze():
    assert np.allclose(forwards(paths.waypoints(CORNER, frames=4, tilt=30))[:, 1], 0.5)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.integers(-2, 2)] * 3), min_size=1, max_size=7),
    st.integers(2, 20),
    st.sampled_from([1e-3, 1, 1e4]),
    st.sampled_from([0, 1e6]),
)
def test_eyes_never_leave_the_polyline(points, frames, scale, offset):
    path = paths.waypoints(scale * np.array(points) + offset, frames=frames)
    eyes, starts = (path.eyes - offset) / scale, np.array(points, float)
    legs = np.diff(starts, axis=0, append=starts[-1:])
    shares = (((eyes[:, None] - starts) * legs).sum(axis=2) / np.maximum((legs**2).sum(axis=1), 1)).clip(0, 1)
    misses = np.linalg.norm(starts + shares[..., None] * legs - eyes[:, None], axis=2).min(axis=1)
    assert len(path) == frames and misses.max() < 1e-5 and np.isfinite(forwards(path)).all()
    assert np.allclose(eyes[[0, -1]], starts[[0, -1]], atol=1e-5)


def test_an_orbit_looks_at_its_centre_and_loops():
    path = paths.orbit((1, 2, 3), 4, height=3, frames=4)
    assert np.allclose(path.eyes, [(1, 5, 7), (5, 5, 3), (1, 5, -1), (-3, 5, 3)])
    assert np.allclose(path.eyes + 5 * forwards(path), (1, 2, 3))
    assert len(paths.orbit((0, 0, 0), 1, speed=np.pi, fps=10)) == 20


def test_a_spin_turns_left_on_the_spot():
    path = paths.spin((1, 2, 3), frames=4)
    assert np.allclose(forwards(path), [(0, 0, -1), (-1, 0, 0), (0, 0, 1), (1, 0, 0)])
    assert path.length == 0 and len(paths.spin((0, 0, 0), turns=-0.5)) == 120


def test_a_teleport_shares_the_frames_out():
    far = Camera((500, 0, 0), (0, 0, 0), 30)
    path = paths.teleport([(0, 0, 0), far, (0, 0, 0)], frames=7)
    assert path.eyes[:, 0].tolist() == [0, 0, 0, 500, 500, 0, 0] and path[3] == far
    assert len(paths.teleport([far, far], fps=5)) == 20 and paths.teleport([far], fov=70)[0].fov == 70


@pytest.mark.parametrize("frames, crossings", [(None, 6), (61, 6), (4, 3)])
def test_pacing_crosses_the_point_without_turning(frames, crossings):
    path = paths.pacing((64, 2, 0), reach=0.5, frames=frames)
    assert np.count_nonzero(np.diff(path.eyes[:, 0] >= 64)) == crossings
    assert np.abs(path.eyes[:, 0] - 64).max() == 0.5 and np.allclose(forwards(path), (1, 0, 0))


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: paths.waypoints(np.zeros((0, 3))), "at least one point"),
        (lambda: paths.waypoints([(0, 0)]), "shape"),
        (lambda: paths.waypoints([(0, 0, np.nan)]), "finite"),
        (lambda: paths.waypoints([(0, 0, 0), (1e300, 0, 0)]), "within"),
        (lambda: paths.waypoints(CORNER, frames=0), "frames must be"),
        (lambda: paths.waypoints(CORNER, frames=2.5), "frames must be"),
        (lambda: paths.waypoints(CORNER, frames=10**12), "1,000,000"),
        (lambda: paths.waypoints(CORNER, speed=1e-9), "higher speed"),
        (lambda: paths.waypoints(CORNER, speed=0), "speed must be above 0"),
        (lambda: paths.waypoints(CORNER, fps=0), "fps"),
        (lambda: paths.waypoints(CORNER, fov=180), "fov"),
        (lambda: paths.waypoints(CORNER) + paths.waypoints(CORNER, fps=60), "30 fps to one at 60"),
        (lambda: paths.Path(CORNER), "Camera objects"),
        (lambda: paths.orbit((0, 0, 0), 0), "radius"),
        (lambda: paths.orbit((0, 0, 0), 1e6, speed=1e-3), "higher speed"),
        (lambda: paths.spin((0, 0, 0), turns=1e5), "frames must be"),
        (lambda: paths.teleport([]), "at least one place"),
        (lambda: paths.pacing((0, 0, 0), (0, 0, 0)), "direction must not be zero"),
    ],
)
def test_bad_input_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_scene_with_its_own_walk_needs_no_taichi():
    code = """
import sys, sandbox, sandbox.paths
scene = sandbox.Scene(sandbox.Mesh([(0, 0, 0), (9, 0, 0), (0, 0, 9)], [(0, 1, 2)]))
scene.walk = [(1, 2, 1), (5, 2, 1)]
assert sandbox.paths.walk(scene, frames=3).eyes[:, 0].tolist() == [1, 3, 5]
for name in ("orbit", "spin", "pace", "teleport"):
    assert len(sandbox.paths.from_spec(name, scene, frames=3)) == 3
assert "taichi" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
