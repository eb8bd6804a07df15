import numpy as np
import pytest

from sandbox import Camera, InputError
from sandbox.study.footprints import Footprints
from sandbox.study.resident_map import CUT_COLOUR, LEVEL_COLOURS, WAITING_COLOUR, ResidentMap, inset

PLACES = np.array([(-60, 0, -60), (60, 0, -60), (-60, 0, 60), (60, 0, 60)])
# Four posts, and then the ground, which comes last and must not cover them.
BOUNDS = np.array([*np.stack([PLACES - 1, PLACES + 1], axis=1), [(-100, -1, -100), (100, 0, 100)]])
EYES = [(0, 2, -20), (0, 2, 20)]
CAMERA = Camera((0, 2, 0), (0, 2, -1))


def at(chart, image, points):
    columns, rows = ((np.array(points)[:, ::2] - chart.corner) * chart.scale).astype(int).T
    return [tuple(colour) for colour in image[rows, columns].tolist()]


def test_small_pieces_show_their_level_over_the_ground():
    chart = ResidentMap(BOUNDS, EYES, 300)
    image = chart.draw([0, 2, 200, -1, 1], CAMERA)
    *present, absent = at(chart, image, PLACES)
    assert image.shape == (300, 300, 3) and image.dtype == np.uint8
    assert present == [LEVEL_COLOURS[0], LEVEL_COLOURS[2], LEVEL_COLOURS[-1]]
    assert max(absent) < 100 and absent != at(chart, image, [(80, 0, 0)])[0]


def test_waiting_and_cut_show_over_a_level():
    chart = ResidentMap(BOUNDS, EYES, 300)
    levels, pieces = np.array([-1, 0, -1, 0, 0]), np.arange(5)
    image = chart.draw(levels, CAMERA, waiting=pieces < 3, cut=pieces == 2)
    assert at(chart, image, PLACES) == [WAITING_COLOUR, WAITING_COLOUR, CUT_COLOUR, LEVEL_COLOURS[0]]
    assert levels.tolist() == [-1, 0, -1, 0, 0]


@pytest.mark.parametrize("way", [(1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
def test_the_wedge_points_where_the_camera_looks_with_minus_z_up(way):
    image = ResidentMap(BOUNDS, EYES[:1], 200).draw([-1] * 5, Camera((0, 0, 0), way))
    x, _, z = 12 * np.array(way)
    assert image[100 + z, 100 + x].min() > image[100 - z, 100 - x].max() + 40
    assert image[100, 100].tolist() == [255] * 3


def test_tile_lines_lie_at_multiples_of_the_size():
    chart = ResidentMap(BOUNDS, EYES, 200)
    changed = (chart.draw([0] * 5, CAMERA, tile_size=64) != chart.draw([0] * 5, CAMERA)).any(axis=2)
    assert np.allclose(chart.corner[0] + np.flatnonzero(changed[30]) / chart.scale, [-64, 0, 64], atol=1.2)


def test_a_short_path_in_a_wide_world_is_seen_close_up():
    chart = ResidentMap(100 * BOUNDS, [(5000, 0, 0), (5100, 0, 0)], 200)
    ends = (np.array([(5000, 0), (5100, 0)]) - chart.corner) * chart.scale
    assert np.allclose(ends.mean(axis=0), 100) and np.ptp(ends) > 40


@pytest.mark.parametrize("pixels", [1, 7, 120])
@pytest.mark.parametrize("bounds", [BOUNDS, BOUNDS[:0], 0 * BOUNDS, BOUNDS + 1e7])
def test_any_size_and_any_camera_can_be_drawn(pixels, bounds):
    chart = ResidentMap(bounds, [(0, 0, 0)], pixels)
    for camera in (CAMERA, Camera((0, 9, 0), (0, 0, 0)), Camera((1e9, 0, -1e9), (0, 0, 0))):
        assert chart.draw(np.arange(len(bounds)), camera, tile_size=1e-3).shape == (pixels, pixels, 3)


@pytest.mark.parametrize("seed", range(5))
def test_footprints_equal_painting_from_large_to_small(seed):
    random = np.random.default_rng(seed)
    low = random.integers(-20, 70, (200, 2))
    high = low + random.integers(1, 35, (200, 2))
    high[(high == 0).any(axis=1)] += 1
    prints = Footprints(low, high, 64)
    present, expected = random.random(len(prints.shown)) < 0.3, np.full((64, 64), -1)
    for rank in np.flatnonzero(present):
        (left, top), (right, bottom) = low[prints.shown[rank]].clip(0), high[prints.shown[rank]]
        expected[top:bottom, left:right] = rank
    assert np.array_equal(prints.uppermost(present), expected) and (np.diff(prints.areas) <= 0).all()


@pytest.mark.parametrize(
    "options", [{"levels": [0]}, {"waiting": [0] * 5}, {"cut": [True]}, {"tile_size": -1}]
)
def test_bad_arguments_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ResidentMap(BOUNDS, EYES, 50).draw(**{"levels": [0] * 5, "camera": CAMERA} | options)


def test_the_inset_holds_the_map_and_the_text_and_leaves_the_rest():
    picture, chart = np.full((360, 640, 3), 100, np.uint8), np.full((200, 200, 3), (1, 2, 3), np.uint8)
    bare, labelled = inset(picture, chart, []), inset(picture, chart, ["12.3 MB, 1,204 instances"])
    assert (bare == (1, 2, 3)).all(axis=2).sum() == 200 * 200 and (picture == 100).all()
    assert (labelled[:, :420] == 100).all() and (labelled[240:] == 100).all()
    assert labelled[210:].max() > 200 and bare[210:].max() == 100


@pytest.mark.parametrize("height, width", [(1, 1), (2, 500), (500, 2), (36, 48), (54, 96), (135, 240)])
def test_the_inset_leaves_most_of_a_tiny_picture(height, width):
    picture, chart = np.full((height, width, 3), 100, np.uint8), np.zeros((300, 300, 3), np.uint8)
    result = inset(picture, chart, ["12.3 MB, 1,204 instances", "", "é\nz", "x" * 500])
    assert result.shape == picture.shape and (result == 100).mean() > 0.5
    assert (result == 0).any() == (min(height, width) >= 36)
