"""Faults planted in other people's scenes."""

from dataclasses import replace

import numpy as np
import pytest
from planted import card, cube, found, inspect

import sandbox
from sandbox import Camera, Mesh, Streamer, paths
from sandbox.scene.lod import lod_chains
from tests.oracles import affine


def test_munich_gains_what_was_promised(assets):
    city = sandbox.load(assets / "scenes/outdoor/munich/munich.glb")
    path = paths.read(assets / "scenes/outdoor/munich/view.json", frames=6)
    places = [affine(2, path[2].eye - np.array([0, 9, 0])), affine((80, 200, 1), (0, 500, 700))]
    city = city.replaced(
        meshes=[*city.meshes, cube(6), card()],
        instance_mesh=[*city.instance_mesh, len(city.meshes), len(city.meshes) + 1],
        transforms=[*city.transforms, *places],
        instance_names=[*city.instance_names, "debug cube", "backdrop"],
        drawn=True,
        traced=True,
    )
    inspection = inspect(city, "radius:600", path, hysteresis=8)
    faults = found(inspection)
    assert faults.pop("unmet") and faults == {"buried": {"debug cube"}, "facing_away": {"backdrop"}}
    streamer = Streamer(city, "radius:600")
    streamer.remove(inspection.flagged["instance"].to_numpy())
    gains = [
        old.bytes - streamer.step(camera).bytes for old, camera in zip(inspection.records, path, strict=True)
    ]
    assert np.mean(gains) == inspection.total["mean_bytes"]


def coarse(mesh):
    """With a third of the triangles, skinned as its nearest vertices are."""
    level = lod_chains([Mesh(mesh.positions, mesh.triangles)])[0][1].mesh
    nearest = np.linalg.norm(level.positions[:, None] - mesh.positions, axis=2).argmin(axis=1)
    return Mesh(level.positions, level.triangles, rig=replace(mesh.rig.of_vertices(nearest), normals=None))


def headless(mesh):
    along = mesh.positions[:, np.ptp(mesh.positions, axis=0).argmax()]
    return replace(mesh, triangles=mesh.triangles[along[mesh.triangles].max(axis=1) < 0.7 * along.max()])


def with_wrong_joints(mesh):
    """Right at rest, and wrong once it moves."""
    return replace(mesh, rig=replace(mesh.rig, joints=(mesh.rig.joints + 5) % mesh.rig.needs()[0]))


@pytest.mark.parametrize(
    ("spoil", "faults"), [(None, set()), (headless, {"deformed"}), (with_wrong_joints, {"deformed"})]
)
def test_a_running_foxs_mesh_for_rays(assets, spoil, faults):
    fox = sandbox.load(assets / "scenes/characters/Fox/glTF-Binary/Fox.glb", scale=0.01, animation="Run")
    (mesh,) = fox.meshes
    fox = fox.replaced(meshes=[replace(mesh, ray_mesh=spoil(coarse(mesh)) if spoil else coarse(mesh))])
    path = paths.Path([Camera((1.5, 0.5, 0), (0, 0.4, 0))] * 6, fps=6)
    assert found(inspect(fox, path=path)).keys() == faults
