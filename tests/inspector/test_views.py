"""Each view shows what it says, and leaves the streamer alone."""

import io

import numpy as np
import pytest
from PIL import Image
from planted import FAULTY, PATH, ball, card, cube, inspect, street

from kernels.launch import compile_listeners
from sandbox import ABSENT, Camera, InputError, Scene, Streamer
from sandbox.inspector import inspection, views
from sandbox.inspector.colours import HEAT, PAPER
from sandbox.inspector.views import view
from sandbox.study.resident_map import LEVEL_COLOURS
from tests.oracles import affine

SIZE, FRONT = (160, 40), Camera((0, 0, 100), (0, 0, 0), 2 * np.degrees(np.arctan(0.02)))
MIDDLES = np.s_[20, 20::40]  # of the four balls


@pytest.fixture
def row():
    """Four balls, the first two of one mesh. Their levels are 0, 0, 1 and absent."""
    scene = Scene([ball(5), ball(5), ball(5)], [0, 0, 1, 2], [affine(1, (4 * n - 6, 0, 0)) for n in range(4)])
    streamer = Streamer(scene, lambda view: np.array([0, 0, 1, ABSENT])[view.instances], tile_size=8)
    streamer.step(FRONT)
    return streamer


def test_traced_and_rasterised_differ_only_in_what_is_not_resident(row):
    traced, drawn, both = (view(row, FRONT, name, SIZE) for name in ("traced", "rasterised", "beside"))
    np.testing.assert_allclose(drawn.linear[MIDDLES], 99, atol=0.06)
    np.testing.assert_allclose(traced.linear[MIDDLES], [99, 99, 99, 0], atol=0.2)
    assert np.abs(traced.bare[:, :80].astype(int) - drawn.bare[:, :80]).mean() < 0.3
    np.testing.assert_array_equal(both.linear, np.hstack([traced.linear, drawn.linear]))
    assert view(row, FRONT, "difference", SIZE).linear[MIDDLES].tolist() == [0, 0, 1, 2]


def test_colours_follow_trees_and_levels(row):
    blas, lod = view(row, FRONT, "blas", SIZE), view(row, FRONT, "lod", SIZE)
    a, b, c, d = blas.linear[MIDDLES]
    assert a == b != c and d == -1
    hues = blas.bare[MIDDLES] / blas.bare[MIDDLES].sum(axis=1, keepdims=True)
    assert np.abs(hues[0] - hues[1]).max() < 0.01 < 0.05 < np.abs(hues[0] - hues[2]).max()
    assert lod.linear[MIDDLES].tolist() == [0, 0, 1, -1]
    assert lod.legend.swatches[:2] == [(LEVEL_COLOURS[0], "0: 2 pieces"), (LEVEL_COLOURS[1], "1: 1 piece")]
    ratios = lod.bare[20, 100] / LEVEL_COLOURS[1]
    assert np.ptp(ratios) < 0.02


def test_tiles_are_seen_from_above(row):
    tiles = view(row, Camera((0, 0, 0.5), (0, 0, 0)), "tiles", SIZE).linear
    runs = [
        tile for tile, last in zip(tiles[20], [-1, *tiles[20]], strict=False) if tile != last and tile >= 0
    ]
    assert runs == [0, 0, 1]


def test_changes_name_each_kind(row):
    plate = view(row, FRONT, "changes", SIZE, before=[ABSENT, 2, 0, 0])
    assert plate.linear[MIDDLES].tolist() == [1, 3, 4, 2]
    assert view(row, FRONT, "changes", SIZE, before=row.levels).linear[MIDDLES].tolist() == [0, 0, 0, 5]


def test_cost_counts_the_work_of_one_leaf():
    streamer = Streamer(Scene(card()))
    streamer.step(FRONT)
    plate = view(streamer, FRONT, "cost", SIZE, top=2)
    assert (plate.linear == (0, 2)).all() and plate.legend.scale.ticks[1] == "2+"
    np.testing.assert_array_equal(plate.bare[0, 0], HEAT(1.0, bytes=True)[:3])


def test_the_back_of_a_one_sided_surface_is_traced_and_not_drawn():
    streamer = Streamer(Scene(card(), [0, 0], [affine(1, (-2, -0.5, 0)), affine((-1, 1, -1), (2, -0.5, 0))]))
    streamer.step(FRONT)
    assert view(streamer, FRONT, "difference", SIZE).linear[20, [60, 100]].tolist() == [0, 3]
    front, back = view(streamer, FRONT, "traced", SIZE).bare[20, [60, 100]].astype(int)
    assert np.ptp(front) == 0 and back[0] > back[2] > back[1]


def test_a_box_is_drawn_where_it_is():
    streamer = Streamer(Scene(cube(), None, [affine((3.05, 1.05, 1e-3), (2, 0, 0))]))
    streamer.step(FRONT)
    pixels = view(streamer, FRONT, "boxes", SIZE, depth=0).bare.astype(int)
    rows, columns = np.nonzero(pixels[..., 1] - pixels[..., 0] > 100)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (9, 30, 69, 130)
    assert len(rows) == 2 * (21 + 61)
    assert "none is so deep" in view(streamer, FRONT, "boxes", SIZE, depth=30).legend.title


@pytest.mark.parametrize("size", [(1, 1), (7, 90), (200, 3)])
@pytest.mark.parametrize("policy", ["all", lambda view: ABSENT])
def test_every_view_works_at_any_size_and_with_nothing_resident(size, policy):
    streamer = Streamer(street(), policy)
    streamer.step(PATH[0])
    for name in views.VIEWS:
        plate = view(streamer, PATH[3], name, size, player=PATH[6], before=streamer.levels)
        assert plate.bare.shape == (size[1], size[0] * (1 + (name == "beside")), 3)
    assert streamer.frame == 1


def test_an_inspections_views_have_legends_and_save(tmp_path):
    found = inspect(street(FAULTY), "radius:14", at=5)
    levels = found.streamer.levels
    plates = [found.view(name) for name in inspection.VIEWS] + [found.show("buried")]
    for plate in plates:
        plate.save(tmp_path / "plate.png")
        for file in (tmp_path / "plate.png", io.BytesIO(plate._repr_png_())):
            np.testing.assert_array_equal(np.asarray(Image.open(file)), plate.pixels)
        assert (plate.pixels[len(plate.bare) :] != PAPER).any() and plate.bare.std() > 5
    assert found.streamer.frame == 6 and (found.streamer.levels == levels).all()
    assert (found.view("blas", eye=(30, 9, 0), target=(0, 0, 0)).linear != found.view("blas").linear).any()

    compiled = []
    compile_listeners.append(compiled.append)
    try:
        other = inspect(street(["buried"]), "distance_lod:5", size=(40, 30), view_size=(50, 50))
        for name in inspection.VIEWS:
            other.view(name)
    finally:
        compile_listeners.pop()
    assert not {"see_hits", "see_gbuffer", "count_shadows", "count_pixels", "trace_closest"} & set(compiled)


def test_changes_between_two_positions_are_those_of_the_streamer():
    points, scene = [(0, 1.6, 12), (0, 1.6, -9)], street()
    found = inspect(scene, "radius:8", None, player=points, frames=2)
    streamer, held = Streamer(scene, "radius:8", hysteresis=0), []
    for camera in found.path:
        streamer.step(camera)
        held.append(streamer.levels != ABSENT)
    texts = [text for _, text in found.view("changes").legend.swatches]
    assert found.player.eye == points[1]
    assert f"arrived: {(held[1] & ~held[0]).sum()} pieces" in texts
    assert f"left: {(held[0] & ~held[1]).sum()} pieces" in texts


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("heat", {}, "no view called"),
        ("boxes", {"depth": -1}, "a depth"),
        ("changes", {}, "needs `before`"),
        ("changes", {"before": [0]}, "a level for each piece"),
        ("cost", {"top": 0}, "top"),
        ("blas", {"player": (0, 0, 0)}, "expected a Camera"),
    ],
)
def test_bad_choices_are_refused(row, name, options, message):
    with pytest.raises(InputError, match=message):
        view(row, FRONT, name, SIZE, **options)
