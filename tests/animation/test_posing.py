"""Vertices and trees that follow an animation."""

from dataclasses import replace

import numpy as np
import pytest
from moving_scenes import Played, blob, menagerie, posed_by_hand, writhing

from sandbox import ABSENT, InputError, Mesh, RayCaster, Request, Rig, Scene, Streamer
from sandbox.streaming.refits import REFITS_PER_BUILD
from tests.oracles import affine
from tests.streaming.stream_scenes import Told, assert_record_is_true, at, ball


def smooth_rays(still, count=4000):
    """From outside at the scene's middle, so that few graze an edge or start on a surface."""
    rng = np.random.default_rng(0)
    targets = rng.uniform(*still.bounds, (count, 3))
    origins = still.bounds.mean(axis=0) + np.ptp(still.bounds) * rng.normal(size=(count, 3))
    return origins, targets - origins


def agreement(streamer, still):
    found, expected = (c.intersect(*smooth_rays(still)) for c in (streamer.caster(), RayCaster(still)))
    assert expected.hit.sum() > 30
    same = np.isclose(found.t, expected.t, rtol=1e-4)
    same &= np.where(found.hit, streamer.source[found.instance], -1) == expected.instance
    return same[found.hit | expected.hit].mean()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("far", [0, 1e6])
def test_posed_vertices_equal_a_plain_evaluation(seed, far):
    rng = np.random.default_rng(seed)
    meshes = [blob(rng, 2, 5, 0), blob(rng, 3, 0, 3, first_weight=1), blob(rng, 2, 2, 1)]
    rig = meshes[2].rig
    meshes[2] = replace(
        meshes[2], rig=replace(rig, shares=rig.shares * (rig.positions[:, :1] > 0) * (far == 0) + far)
    )
    near = writhing(rng, joints=5)
    animation = Played(lambda t: near(t) | {"joints": affine((1, -1, 1), (far, 0, 0)) @ near(t)["joints"]})
    rest = animation.pose(0, None)
    meshes = [replace(mesh, positions=posed_by_hand(mesh.rig, rest)[0]) for mesh in meshes]
    streamer = Streamer(scene := Scene(meshes, animation=animation))
    for time in (0.7, 2.9):
        streamer.step(at(far), time=time)
        device, pose = streamer.scene, animation.pose(time, None)
        for shape, mesh in enumerate(meshes):
            positions, normals = posed_by_hand(mesh.rig, pose)
            own = device.shapes.first_vertices[shape], len(positions)
            found = device.geometry.positions.read(*own) - device.shapes.placings[shape, :, 3]
            np.testing.assert_allclose(found, positions, rtol=0, atol=2e-6)
            np.testing.assert_allclose(device.geometry.normals.read(*own), normals, atol=1e-5)
            np.testing.assert_allclose(scene.at(time).meshes[shape].positions, positions, rtol=0, atol=1e-6)
            np.testing.assert_allclose(
                streamer.bounds[shape], [positions.min(0), positions.max(0)], atol=0.1 + 1e-6 * far
            )


@pytest.mark.parametrize(("seed", "cells"), [(0, 2), (1, 5), (2, 24)])
def test_hits_after_a_refit_equal_those_after_a_rebuild(seed, cells):
    scene, time = menagerie(seed, cells), 1.3
    refitted, rebuilt = Streamer(scene), Streamer(scene)
    refitted.step(at(0), time=0)
    record = refitted.step(at(0), time=time)
    assert (record.refits, record.builds, record.stale) == (4, 0, 0)
    assert rebuilt.step(at(0), time=time).refits == 0
    rays = smooth_rays(scene.at(time))
    rebuilt.scene.radius = refitted.scene.radius  # so that both bring far rays near alike
    for found, expected in zip(
        *(vars(s.caster().intersect(*rays)).values() for s in (refitted, rebuilt)), strict=True
    ):
        np.testing.assert_array_equal(found, expected)
    assert agreement(refitted, scene.at(time)) > 0.998


@pytest.mark.parametrize("options", [{}, {"budget_mb": 0.06}, {"build_triangles": 150}], ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_trees_follow_any_times_and_residencies(seed, options):
    scene, rng, policy = menagerie(seed), np.random.default_rng(seed), Told(0)
    streamer = Streamer(scene, policy, hysteresis=0, **options)
    for time in rng.uniform(0, 6, 12):
        wanted = rng.random(7) < 0.7
        policy.level = np.where(wanted[streamer.source], 0, ABSENT)
        assert_record_is_true(streamer, record := streamer.step(at(0), time=time))
        if "build_triangles" in options:
            assert (
                record.frame == 0
                or record.triangles_built + record.triangles_refitted / REFITS_PER_BUILD <= 150
            )
            record = streamer.step(at(0), time=time, settle=True)
        if wanted[[0, 1, 2, 3, 5, 6]].any() and not record.cut:
            assert agreement(streamer, scene.at(time).replaced(traced=wanted)) > 0.99


def test_a_tree_is_built_anew_once_it_has_decayed_and_not_before():
    """Triangles that start in order, and drift to random places."""
    rng = np.random.default_rng(0)
    points = (np.mgrid[:12, :12, :4].reshape(3, -1).T[:, None] + 0.5 * np.eye(3)).reshape(-1, 3)
    shuffled = rng.permutation(points.reshape(-1, 3, 3)).reshape(-1, 3)
    rig = Rig(points, targets=(shuffled - points)[:, None])
    scene = Scene(
        Mesh(points, np.arange(len(points)).reshape(-1, 3), rig=rig),
        animation=Played(lambda t: {"weights": [t]}),
    )
    streamer = Streamer(scene)
    records = [streamer.step(at(0), time=time) for time in (0, 0.005, 0.01, 1, 1.005, 1.01)]
    assert [(r.refits, r.rebuilds) for r in records] == [(0, 0), (1, 0), (1, 0), (1, 0), (0, 1), (1, 0)]
    assert (records[4].builds, records[4].triangles_built, records[4].bytes) == (1, 576, records[0].bytes)
    assert agreement(streamer, scene.at(1.01)) > 0.998


def test_the_tile_of_what_moves_is_refitted_until_it_decays_or_its_members_change():
    rng = np.random.default_rng(0)
    starts, ends = rng.uniform(-20, 20, (2, 300, 3))
    gait = writhing(rng, reach=0)

    def fields(time):
        places = [affine(1, point) for point in starts + time * (ends - starts)]
        return gait(time) | {"transforms": places, "levels": (np.arange(300) + int(1000 * time)) % 2}

    mesh = replace(blob(rng, 2), levels=[ball(1)])
    scene, policy = Scene(mesh, [0] * 300, animation=Played(fields, tuple(range(300)))), Told(0)
    streamer, built = Streamer(scene, policy, hysteresis=0), []
    for time in (0, 0.001, 0.002, 1, 1.0015, 1.0025, 3):
        policy.level = ABSENT * (np.arange(300) < 9 * (time > 1.002))
        assert_record_is_true(streamer, record := streamer.step(at(0), time=time))
        built.append(record.tiles_built)
        still = scene.at(time)
        meshes, levels = [still.meshes[0], *still.meshes[0].levels], fields(time)["levels"]
        assert agreement(streamer, Scene(meshes, levels, still.transforms, traced=policy.level == 0)) > 0.995
    assert built == [1, 0, 0, 0, 1, 1, 0]


def test_refits_that_do_not_fit_the_budget_take_turns():
    rng = np.random.default_rng(0)
    scene = Scene([blob(rng) for _ in range(20)], animation=Played(writhing(rng, reach=0)))
    streamer, turns = Streamer(scene, build_triangles=192), np.zeros(20, int)
    streamer.step(at(0), time=0)
    for frame in range(1, 6):
        record = streamer.step(at(0), time=frame / 1000)
        assert (record.refits, record.stale) == (8, 12) and streamer.is_behind
        turns += ~streamer.residents.refitter.stale
    assert turns.tolist() == [2] * 20


def test_a_policy_lowers_the_update_rate_with_distance():
    rng = np.random.default_rng(0)
    places = [affine(1, (x, 0, 0)) for x in (3, 15, 30)]
    scene = Scene([blob(rng) for _ in places], None, places, animation=Played(writhing(rng, reach=0)))
    streamer, fresh = Streamer(scene, "update_rate:10,20", fps=300), []
    for _ in range(9):
        streamer.step(at(0))
        fresh.append(~streamer.residents.refitter.stale)
    assert np.sum(fresh[1:], axis=0).tolist() == [8, 4, 2] and fresh[0].all()


def test_rays_meet_the_last_pose_that_reached_the_bvh():
    scene, rates = menagerie(3), {"rate": 1.0}
    streamer = Streamer(scene, lambda view: Request(0, update_rate=rates["rate"]))
    streamer.step(at(0), time=0.5)
    rates["rate"] = 0.5
    streamer.step(at(0), time=2)
    assert agreement(streamer, scene.at(0.5)) > 0.998
    streamer.step(at(0), time=3)
    assert agreement(streamer, scene.at(3)) > 0.998 and not streamer.is_behind


def test_streamers_of_one_scene_keep_their_own_poses_and_edits():
    scene = menagerie(4)
    first, second = Streamer(scene), Streamer(scene)
    first.step(at(0), time=1)
    first.remove(3)
    first.move(0, affine(1, (0, 3, 0)))
    (twin,) = first.add(2, affine(1, (0, -3, 0)))
    first.step(at(0), time=2)
    second.step(at(0), time=4)
    still = scene.at(2)
    places = np.array([affine(1, (0, 3, 0)), *still.transforms[1:], affine(1, (0, -3, 0))])
    edited = Scene(still.meshes, [*still.instance_mesh, 2], places, traced=np.arange(8) != 3)
    assert twin == 7 and agreement(first, edited) > 0.998 and agreement(second, scene.at(4)) > 0.998
    with pytest.raises(InputError, match="instance 5 is moved by the scene's animation"):
        first.move(5, np.eye(4))


def test_a_transformed_or_cut_scene_moves_alike():
    scene = menagerie(5).transformed(matrix := affine(3 * np.eye(3)[[1, 2, 0]], (50, 0, 0)))
    streamer = Streamer(scene, tile_size=2, build_triangles=100)
    streamer.step(at(0), time=1.5)
    assert len(streamer.source) > 12 and agreement(streamer, menagerie(5).at(1.5).transformed(matrix)) > 0.998


@pytest.mark.parametrize("scale", [0, (1, 0, 1), 1e-30], ids=str)
def test_what_is_scaled_to_nothing_is_gone_or_flat_and_comes_back(scale):
    animation = Played(lambda t: {"transforms": [affine(1 if t == 1 else scale)]}, (0,))
    streamer = Streamer(
        Scene([ball(), ball()], None, [affine(scale), affine(1, (0, -5, 0))], animation=animation)
    )
    for time, expected in (
        (0, 3 if np.any(np.equal(scale, 1)) else 7),
        (1, 2),
        (2, 3 if np.any(np.equal(scale, 1)) else 7),
    ):
        streamer.step(at(0), time=time)
        assert streamer.caster().intersect((0.01, 3, 0.02), (0, -1, 0)).t[0] == pytest.approx(
            expected, abs=0.05
        )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"joints": np.zeros((1, 4, 4))}, "must have 3 joints and 4 weights"),
        ({"weights": [np.nan] * 4}, "at 0 s, the animation's weights must be finite"),
        ({"transforms": np.eye(4)[None]}, "transforms must have shape"),
        ({"weights": [1e30] * 4}, r"over 1e\+09 m away"),
        ({"transforms": [affine(1, (1e12, 0, 0))] * 2}, r"over 1e\+09 m away"),
        ({"levels": [-1, 0]}, "out of range"),
    ],
)
def test_a_bad_pose_is_refused_by_its_cause(fields, cause):
    scene = menagerie(0)
    broken = Played(lambda t: scene.animation.function(t) | fields, (3, 5))
    with pytest.raises(InputError, match=cause):
        Streamer(scene.replaced(animation=broken)).step(at(0))
