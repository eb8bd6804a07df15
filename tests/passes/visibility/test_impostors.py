"""Impostors, against the meshes that they stand for."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation
from scipy.spatial.transform import Rotation
from trimesh.creation import torus

from kernels.core.buffers import Buffer
from kernels.core.view import Views
from kernels.raster.depths import EMPTY, DepthRasteriser
from sandbox import Camera, InputError, Material, Mesh, Scene
from sandbox.device.cameras import axes_towards, orthographic_view
from sandbox.device.scene import on_device
from sandbox.frames import passes
from tests.passes.visibility.looking import seen

SIZE, CAMERA = (480, 480), Camera((0, 0, 200), (0, 0, 0), fov=20)


def rings(**material):
    """225 coloured rings off their meshes' centres: turned, stretched, and some mirrored."""
    ring, random = torus(1, 0.4, 24, 12), np.random.default_rng(0)
    colours = np.column_stack([ring.vertices / 3 + 0.5, np.ones(len(ring.vertices))])
    mesh = Mesh(
        np.add(ring.vertices, (0.3, 0, 0)), ring.faces, Material(diffuse=1, **material), colours=colours
    )
    transforms = np.tile(np.eye(4), (225, 1, 1))
    scales = random.uniform(0.8, 1.2, (225, 1, 3)) * random.choice([-1, 1], (225, 1, 3))
    transforms[:, :3, :3] = Rotation.random(225, 1).as_matrix() * scales
    transforms[:, :2, 3] = 4.4 * (np.mgrid[:15, :15].reshape(2, -1).T - 7)
    return Scene([mesh], [0] * 225, transforms)


def atlas(**settings):
    return lambda shot: {"impostors": passes.impostors(shot, **settings)}


@pytest.fixture(scope="module")
def scene():
    return rings(two_sided=False)


def test_silhouette_colour_and_depth_are_close_to_the_meshes(scene):
    mesh, flat = seen(scene, CAMERA, SIZE), seen(scene, CAMERA, SIZE, atlas())
    assert flat.clusters == 0
    solid, covered = mesh.depth > 0, flat.depth > 0
    assert covered.sum() == pytest.approx(solid.sum(), rel=0.03)
    assert (covered & solid).sum() > 0.88 * (covered | solid).sum()
    assert (covered & ~binary_dilation(solid, iterations=2)).sum() < 0.001 * solid.sum()
    assert np.abs(flat.albedo - mesh.albedo)[solid & covered].mean() < 0.02
    assert np.median(np.abs(flat.depth - mesh.depth)[solid & covered]) < 0.08
    assert flat.impostors.pictures()["depth"].shape == (480, 480)


def test_occlusion_culling_changes_no_impostor():
    scene, camera = rings(), Camera((260, 10, 12), (0, 0, 0), fov=16)
    plain, culled = (
        seen(scene, camera, (200, 200), lambda shot, on=on: atlas()(shot) | {"occlusion": on})
        for on in (0, 1)
    )
    np.testing.assert_array_equal(plain.depth, culled.depth)


def test_near_instances_rare_meshes_and_glass_stay_meshes(scene):
    mesh = seen(scene, CAMERA, SIZE)
    for settings in ({"pixels": 12}, {"least_instances": 226}):
        np.testing.assert_array_equal(seen(scene, CAMERA, SIZE, atlas(**settings)).depth, mesh.depth)
    assert seen(rings(transmission=1.0), CAMERA, (8, 8), atlas()).impostors.nbytes == 0
    with pytest.raises(InputError, match="impostors"):
        seen(scene, CAMERA, SIZE, lambda shot: {"impostors": True})


def test_they_are_used_unasked_only_within_the_rasterisers_error(scene):
    drawn = [seen(scene, CAMERA, SIZE, raster_error=error).clusters for error in (0, 0.3, 1)]
    assert drawn[0] > 0 and drawn[1] > 0 and drawn[2] == 0


def test_they_cast_the_meshes_shadows():
    on, axes = on_device(rings()), axes_towards((0.2, -0.3, -1))
    views = [orthographic_view(-50 * axes[2], axes, (70, 70), (480, 480), error=error) for error in (0, 1)]
    both = Buffer.of_size(960, 480, 1)
    DepthRasteriser().draw(on.geometry, on.materials, on.draw_list, Views.of(views, [(0, 0), (480, 0)]), both)
    mesh, flat = np.hsplit(both.read(), 2)
    shared = (mesh < EMPTY) & (flat < EMPTY)
    assert 0.88 < shared.sum() / ((mesh < EMPTY) | (flat < EMPTY)).sum() < 1
    assert np.median(np.abs(flat - mesh)[shared]) < 0.08
