"""Which samples a triangle covers: no cracks, none twice, whatever its size."""

import numpy as np
import pytest
from scipy.spatial import Delaunay

from kernels.raster import rasterise, triangles
from sandbox import Camera, Material, Mesh, Scene
from sandbox.device.scene import DeviceScene, on_device
from sandbox.device.view import Lens
from tests.oracles import (
    affine,
    apply,
    closed_cube,
    closed_sphere,
    grid_triangles,
    loose_mesh,
    placed,
    random_transform,
)
from tests.raster.drawing import FACING, HALVES, SQUARE, card, gbuffer, sight_lines, visible

AT_ORIGIN = Camera((0, 0, 0), (0, 0, -1), fov=90)
sharing = pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])


def on_samples(pixels, side, depths=1):
    """Points that AT_ORIGIN sees exactly on these pixels' centres, if the side is a power of two."""
    x, y = (np.transpose(pixels) + 0.5) * 2 / side - 1
    return np.stack([x, -y, -np.ones_like(x)], axis=1) * np.reshape(depths, (-1, 1))


def alone(corners, camera, size):
    """What one triangle covers. The origin is fixed, so that each is rounded as its neighbours are."""
    return visible(DeviceScene(Scene(loose_mesh(corners)), np.zeros(3)), camera, size)[0] == 0


def top_left_rule(corners, side):
    """In whole numbers: the samples that are inside once nudged to the right, and by far less downwards."""
    y, x = np.mgrid[:side, :side]
    signs = [
        np.sign((((bx - ax) * (y - ay) - (by - ay) * (x - ax)) * 10**4 - (by - ay)) * 10**4 + (bx - ax))
        for (ax, ay), (bx, by) in zip(corners, np.roll(corners, 1, axis=0), strict=True)
    ]
    return np.abs(sum(signs)) == 3


@pytest.mark.parametrize("side, points", [(16, 30), (512, 6)], ids=["small", "large"])
def test_samples_on_edges_and_vertices_follow_the_top_left_rule(side, points):
    rng = np.random.default_rng(0)
    frame = [(-2, -2), (side + 2, -2), (-2, side + 2), (side + 2, side + 2)]
    pixels = np.unique(np.vstack([frame, rng.integers(16, size=(points, 2)) * (side // 16)]), axis=0)
    positions, cover = on_samples(pixels, side, 2.0 ** rng.integers(3, size=len(pixels))), 0
    for triangle in Delaunay(pixels).simplices:
        triangle = rng.permutation(triangle)
        covered = alone(positions[triangle], AT_ORIGIN, (side, side))
        np.testing.assert_array_equal(covered, top_left_rule(pixels[triangle], side))
        cover += covered
    assert (cover == 1).all()


@pytest.mark.parametrize("size", [(15, 11), (301, 201)])
def test_a_fan_around_a_sample_covers_everything_once(size):
    """The hub and the spokes are as near to samples as rounding lets them be."""
    camera = Camera((0.3, -0.2, 0.1), (1, 0.4, -2), fov=63)
    lines = sight_lines(camera, size)
    hub, right, down = lines[size[1] // 2, size[0] // 2], lines[0, 1] - lines[0, 0], lines[1, 0] - lines[0, 0]
    steps = np.array([(1, 0), (2, 1), (1, 1), (1, 3), (0, 1), (-1, 2), (-1, 1), (-3, 1)])
    rim = hub + size[0] * np.vstack([steps, -steps]) @ [right, down]
    rim = camera.eye + rim * np.random.default_rng(1).uniform(1, 3, (16, 1))
    cover = sum(alone([camera.eye + 2 * hub, rim[k - 1], rim[k]], camera, size) for k in range(16))
    assert (cover == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_closed_mesh_around_the_eye_covers_everything_once(seed):
    rng = np.random.default_rng(seed)
    points, triangles = closed_cube(1)
    points = apply(random_transform(rng, "sheared", 0.1), points)
    camera = Camera((0, 0, 0), points[seed], fov=150)  # a vertex on the middle sample
    assert (sum(alone(corners, camera, (201, 201)) for corners in points[triangles]) == 1).all()


@sharing
@pytest.mark.parametrize("size, step", [((40, 30), 1), ((600, 400), 7), ((600, 400), 190)])
def test_a_rough_sheet_with_its_vertices_on_samples_has_no_cracks(shared, size, step):
    rng = np.random.default_rng(2)
    camera = Camera((3, 2, 1), (0, 0.5, -1), fov=47)
    lines = sight_lines(camera, size)
    rows, columns = size[1] // step + 3, size[0] // step + 3
    y, x = (np.mgrid[: rows + 1, : columns + 1].reshape(2, -1, 1) - 1) * step
    lines = lines[0, 0] + x * (lines[0, 1] - lines[0, 0]) + y * (lines[1, 0] - lines[0, 0])
    transform = random_transform(rng, "sheared")
    points = apply(np.linalg.inv(transform), camera.eye + lines * rng.uniform(4, 4.1, x.shape))
    mesh = Mesh(points, rng.permuted(grid_triangles(rows, columns), axis=1))
    assert (visible(placed(mesh, transform, shared), camera, size)[0] >= 0).all()


@sharing
@pytest.mark.parametrize(
    "shape, cells, size",
    [(closed_cube, 1, (320, 200)), (closed_cube, 8, (65, 65)), (closed_sphere, 100, (48, 32))],
    ids=["screen-filling", "grid", "sub-pixel"],
)
def test_no_sky_is_seen_from_inside_a_closed_mesh(shared, shape, cells, size):
    rng = np.random.default_rng(3)
    scene = placed(Mesh(*shape(cells)), affine(), shared)
    cameras = [Camera((0, 0, 0), target, 90) for target in ((0, 0, -1), (1, 0, 1), (1, 1, 1))]
    cameras += [Camera(rng.uniform(-0.5, 0.5, 3), rng.normal(size=3), fov) for fov in (1, 40, 120, 175)]
    cameras.append(Camera((0, -0.999, 0), (1, -0.999, 0.2), 100))
    for camera in cameras:
        assert (visible(scene, camera, size)[0] == 0).all(), camera


@pytest.mark.parametrize("extent", [10, 1e4, 1e6])
def test_a_floor_that_passes_behind_the_eye(extent):
    camera, size = Camera((0.3, 1.7, 0.2), (2, 1.5, -5), 70), (300, 200)
    scene = Scene(Mesh(extent * SQUARE[:, (0, 2, 1)], HALVES))
    lines = sight_lines(camera, size)
    depth = -1.7 / lines[..., 1]
    reach = np.abs(camera.eye + depth[..., None] * lines).max(axis=-1) / extent
    seen = gbuffer(scene, camera, size)
    on_floor, sure = (depth > 0) & (reach < 1), np.abs(reach - 1) > 1e-3
    np.testing.assert_array_equal(seen.mask[sure] > 0, on_floor[sure])
    np.testing.assert_allclose(
        seen.depth[on_floor & sure], depth[on_floor & sure], rtol=max(1e-4, 1e-7 * extent)
    )


def test_the_near_plane_cuts_a_triangle_where_it_passes_through():
    size, back = (64, 64), 1000 * SQUARE - (0, 0, 500)
    ramp = [(-9, 0.01, 0), (9, 0.01, 0), (0, -9, -9.01)]
    uploaded = DeviceScene(Scene([loose_mesh(ramp), Mesh(back, HALVES)]), np.zeros(3))
    near = Lens(AT_ORIGIN, size, uploaded).view().near
    depth = 0.01 / (1 + sight_lines(AT_ORIGIN, size)[..., 1])  # of the ramp's plane, z = y - 0.01
    expected = np.where(depth >= near, 0, 1)
    assert 0.1 < expected.mean() < 0.9
    np.testing.assert_array_equal(visible(uploaded, AT_ORIGIN, size)[0], expected)


@pytest.mark.parametrize(
    "corners",
    [
        [(-9, -9, 1), (9, -9, 1), (0, 9, 1)],
        [(-9, -9, 0), (9, -9, 0), (0, 9, 0)],
        [(-9, 0, 5), (9, 0, 5), (0, 0, -9)],
        [(0, 0, 0), (1, 0.3, -2), (-1, 0.1, -2)],
        [(-1, -1, -2), (0, 0, -2), (1, 1, -2)],
        [(-1, -1, -2), (1, 1, -3), (1, 1, -3)],
        [(5, 0, -1), (0, 5, 4), (0, -5, 4)],
    ],
    ids=["behind", "around the eye", "edge-on", "from the eye", "a line", "two corners", "passing by"],
)
def test_triangles_that_cannot_be_seen_cover_nothing(corners):
    assert not alone(corners, AT_ORIGIN, (33, 33)).any()


def test_more_large_triangles_than_the_queue_holds():
    """Slanting strips, each of whose boxes is the whole screen."""
    strips, (width, height) = triangles.QUEUE_LENGTH * 5 // 8, (4096, 9)
    camera = Camera((0, 0, 0), (0, 0, -1), np.degrees(2 * np.arctan(height / 2 / 4096)))  # a unit a pixel
    levels = np.linspace(-7, 7, strips + 1)
    points = np.array([(-40_000, -20, -4096), (40_000, 20, -4096)]) + levels[:, None, None] * (0, 1, 0)
    scene = Scene(Mesh(points.reshape(-1, 3), grid_triangles(strips, 1)))
    _, triangle = visible(scene, camera, (width, height))
    x, y, _ = np.moveaxis(4096 * sight_lines(camera, (width, height)), -1, 0)
    assert (triangle >= 0).all()
    np.testing.assert_allclose(triangle // 2 + 0.5, (y - x / 2000 + 7) / 14 * strips, atol=1)


@pytest.mark.parametrize("size", [(1, 1), (16_384, 3), (3, 16_384)])
def test_extreme_sizes(size):
    camera = Camera((0, 0, 1), (0, 0, 0), 60 * min(size[1] / size[0], 1))
    np.testing.assert_allclose(gbuffer(Scene(card()), camera, size).depth, 1, rtol=1e-5)


def test_equal_depths_go_to_the_first_triangle_of_the_first_instance():
    scene = Scene(Mesh(3 * SQUARE[:3] + (-2, 2, 0), [(0, 1, 2)] * 200), [0] * 5)
    for size in ((8, 8), (200, 200)):
        instance, triangle = visible(scene, Camera((0, 0, 1), (0, 0, 0), 60), size)
        assert not instance.any() and not triangle.any()


@sharing
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (-1, -1, 1), (1, 1, -1), (1, 1, 0), (-1, 1, 0)])
def test_only_the_front_of_a_one_sided_card_shows(shared, scale):
    """A mirror keeps the front on the side that the normal goes to. Flattened, the winding alone decides."""
    scene = placed(card(two_sided=False), affine(scale), shared)
    front = scale[2] or scale[0] * scale[1]
    for side in (1, -1):
        seen = visible(scene, Camera((0, 0, side), (0, 0, 0), 80))[0] == 0
        assert seen.all() if side == front else not seen.any()


@sharing
@pytest.mark.parametrize("kind", ["turned", "mirrored"])
def test_a_one_sided_ball_shows_its_outside_only(shared, kind):
    transform = random_transform(np.random.default_rng(4), kind, 0)
    one, two = (
        placed(Mesh(*closed_sphere(4), Material(two_sided=both)), transform, shared) for both in (False, True)
    )
    outside = Camera((1, 2, 3), (0, 0, 0), 35)
    np.testing.assert_array_equal(visible(one, outside), visible(two, outside))
    assert (visible(one, AT_ORIGIN)[0] != 0).all() and (visible(two, AT_ORIGIN)[0] == 0).all()


def test_a_rasteriser_forgets_its_last_view_and_refuses_a_larger_one():
    uploaded = on_device(Scene(card()))
    rasteriser = rasterise.Rasteriser(uploaded.draw_list, 200 * 200)

    def draw(camera, side=200):
        view = Lens(camera, (side, side), uploaded).view()
        return rasteriser.draw(uploaded.geometry, uploaded.materials, view, 0).read()

    first = draw(FACING)
    assert first.all() and not draw(Camera((0, 0, 1), (0, 0, 2))).any()
    np.testing.assert_array_equal(draw(FACING), first)
    with pytest.raises(ValueError, match="more pixels"):
        draw(FACING, 201)
