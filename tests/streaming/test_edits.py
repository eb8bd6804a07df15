"""Moving, adding and removing instances."""

import numpy as np
import pytest
from stream_scenes import AT_ONCE, Told, assert_record_is_true, at, ball, row_of_balls, sheet

from sandbox import ABSENT, Camera, InputError, Lighting, Material, RayCaster, Renderer, Scene, Streamer
from tests.lighting.light_scenes import floor, render
from tests.oracles import affine


def top_of(streamer, x, z=5):
    return 100 - streamer.caster().intersect((x, 100, z), (0, -1, 0)).t[0]


@pytest.mark.parametrize("shared", [False, True])
def test_an_update_rate_holds_moves_back(shared):
    streamer = Streamer(row_of_balls(2, shared=shared), Told(0, update_rate=[0.25, 1]))
    streamer.step(at(0))
    tops = []
    for lift in range(1, 9):
        streamer.move([0, 1], [affine(1, (x, lift, 5)) for x in (5, 15)])
        assert_record_is_true(streamer, streamer.step(at(0)))
        tops.append([top_of(streamer, x) - 1 for x in (5, 15)])
    np.testing.assert_allclose(np.transpose(tops), [[0, 0, 0, 4, 4, 4, 4, 8], range(1, 9)], atol=1e-4)


def test_an_instance_may_leave_the_scenes_bounds():
    streamer = Streamer(row_of_balls(2), "radius:20", **AT_ONCE)
    streamer.move(0, affine(2, (900, 0, 5)))
    assert streamer.step(at(890)).instances == 1
    np.testing.assert_allclose(streamer.bounds[0], [(898, -2, 3), (902, 2, 7)], atol=0.01)
    along = streamer.caster().intersect([(2000, 0, 5), (-500, 0, 5)], [(-1, 0, 0), (1, 0, 0)])
    np.testing.assert_allclose([top_of(streamer, 900), *along.t], [2, 1098, 1398], atol=1e-3)


def test_edits_reach_neither_the_scene_nor_its_other_streamers():
    scene = row_of_balls(2)
    edited, other = Streamer(scene, Told(0)), Streamer(scene, Told(0))
    for streamer in (edited, other):
        streamer.step(at(0))
    edited.move(0, affine(1, (5, 3, 5)))
    edited.remove(1)
    edited.add(0, affine(1, (25, 0, 5)))
    for streamer in (edited, other):
        streamer.step(at(0))
    np.testing.assert_allclose([top_of(edited, x) for x in (5, 15, 25)], [4, -np.inf, 1], atol=1e-4)
    np.testing.assert_allclose([top_of(other, x) for x in (5, 15, 25)], [1, 1, -np.inf], atol=1e-4)
    assert RayCaster(scene).intersect((5, 9, 5), (0, -1, 0)).t[0] == pytest.approx(8)


def test_a_policy_never_sees_a_removed_instance():
    streamer = Streamer(row_of_balls(3), "capped:1", **AT_ONCE)
    streamer.step(at(0))
    streamer.remove(0)
    assert_record_is_true(streamer, streamer.step(at(0)))
    assert streamer.levels.tolist() == [ABSENT, 0, ABSENT]
    streamer.remove([1, 2])
    assert streamer.step(at(0)).bytes == 0


def test_edited_emitters_and_shadows_light_as_in_a_fresh_scene():
    meshes = [floor(), sheet(1, 0.3, Material(diffuse=0, emission=5)), ball(3)]
    ground, lamp, stone = np.eye(4), affine(1, (0, 2, 0)), affine(0.4, (0, 0.5, 0))
    camera, options = Camera((0, 1.5, 3), (0, 0, 0)), {"size": (16, 16), "spp": 256, "bounces": 1}
    lighting = Lighting(sun_irradiance=0.3, sky=0)
    renderer = Renderer(
        Scene(meshes, None, [ground, lamp, stone]), lighting, policy="all", denoise=False, **options
    )
    before = renderer.render(camera).linear
    lamps, stone = [affine(2, (-1.5, 2, 0)), affine((-1, 1, 1), (1, 2.2, 1))], affine(0.5, (0.7, 0.5, 0))
    renderer.streamer.add(1, lamps)
    renderer.streamer.remove(1)
    renderer.streamer.move(2, stone)
    expected = render(Scene(meshes, [0, 2, 1, 1], [ground, stone, *lamps]), camera, lighting, **options)
    assert np.abs(renderer.render(camera).linear - expected).mean() < 0.03 * expected.mean()
    assert np.abs(before - expected).mean() > 0.3 * expected.mean()


def test_edits_outlast_a_move_of_the_origin():
    scene = Scene(ball(), [0, 0, 0], [affine(1, (x, 0, 5)) for x in (0, 1e5, 1e5 + 10)])
    streamer = Streamer(scene, "radius:50")
    streamer.step(at(0))
    streamer.move(0, affine(1, (1e5 - 10, 1, 5)))
    streamer.remove(2)
    kept, gone = streamer.add(0, [affine(1, (1e5 + x, 2, 5)) for x in (20, 30)])
    streamer.remove(gone)
    assert_record_is_true(streamer, streamer.step(at(1e5)))
    tops = [top_of(streamer, 1e5 + x) for x in (-10, 0, 10, 20, 30)]
    np.testing.assert_allclose(tops, [2, 1, -np.inf, 3, -np.inf], atol=1e-3)
    assert streamer.levels[kept] == 0


@pytest.mark.parametrize(
    ("edit", "naming"),
    [
        (lambda s: s.move(7, np.eye(4)), "7"),
        (lambda s: s.move(-1, np.eye(4)), "-1"),
        (lambda s: s.move([0, 0], np.eye(4)), "twice"),
        (lambda s: s.move(0, np.eye(3)), "shape"),
        (lambda s: s.move(0, None), "transforms"),
        (lambda s: s.move(0, affine(np.nan)), "finite"),
        (lambda s: s.move(0, affine((1, 0, 1))), "flattens"),
        (lambda s: s.move(0, affine(1, 1e30)), "within"),
        (lambda s: s.move([0, 2], np.eye(4)), "2 has been removed"),
        (lambda s: s.remove(2), "removed"),
        (lambda s: s.add(3, np.eye(4)), "mesh"),
        (lambda s: s.add(0, affine(0)), "flattens"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(edit, naming):
    streamer = Streamer(row_of_balls(3))
    streamer.remove(2)
    streamer.step(at(0))
    with pytest.raises(InputError, match=naming):
        edit(streamer)
    record = streamer.step(at(0))
    assert (record.instances, record.tiles_built, len(streamer.source)) == (2, 0, 3)


def test_an_empty_edit_changes_nothing():
    streamer = Streamer(row_of_balls(2))
    streamer.step(at(0))
    streamer.move([], np.empty((0, 4, 4)))
    streamer.move([], np.eye(4))
    streamer.remove([])
    assert len(streamer.add(0, np.empty((0, 4, 4)))) == 0
    record = streamer.step(at(0))
    assert (record.instances, record.tiles_built) == (2, 0)
