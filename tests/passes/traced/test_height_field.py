import numpy as np
import pytest

import sandbox
from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.core.heights import HOLE, HeightField, height_at
from kernels.core.levels import Residency
from kernels.launch import kernel
from kernels.lighting.height_rays import stop_at_field
from kernels.lighting.stops import Stops, Wave
from sandbox import passes
from tests.passes.traced.yards import ambient, blotch_error, render

CAMERA = sandbox.Camera((0, 30, 40), (0, 0, 0))


def field_of(scene, policy=None, **options):
    made = []

    def recipe(shot):
        made.extend([passes.height_field(shot, **options), shot.scene.origin, shot.kept.scene_bytes])
        return passes.Buffer.of_size(*shot.size)

    sandbox.Renderer(scene, frame=recipe, size=(1, 1), spp=1, policy=policy).render(CAMERA)
    return made


def slab(x, z, height, name):
    corners = [(x[0], height, z[0]), (x[0], height, z[1]), (x[1], height, z[1]), (x[1], height, z[0])]
    return sandbox.Mesh(corners, [(0, 1, 2), (0, 2, 3)], sandbox.Material(diffuse=(0.2, 0.4, 0.6)), name=name)


@kernel
def sample(field: HeightField, points: Array, count: int, heights: Array) -> None:
    for i in range(count):
        heights[i] = height_at(field, points[i][0], points[i][1])


def test_a_regular_terrain_is_kept_exactly_and_its_mips_bound_it():
    world = sandbox.worlds.open_world(size=250)
    field, origin, counted = field_of(world)
    assert (field.columns, field.rows) == (120, 120) and counted == {"height field": field.nbytes}
    points, heights = np.random.default_rng(0).uniform(-128, 128, (2000, 2)), Array(2000)
    sample(field, Array.of(points - origin[::2]), 2000, heights)
    errors = np.abs(heights.read() + origin[1] - world.height(*points.T))
    assert (errors < 1e-3).mean() > 0.95 and errors.max() < 0.061  # paving, 6 cm thick, is terrain too
    assert world.tags["terrain"][field.owners.read()].all()
    table, blocks = field.heights.read(), field.ranges.read(2)
    for row, column in np.ndindex(blocks.shape[:2]):
        block = table[8 * row : 8 * row + 9, 8 * column : 8 * column + 9]
        assert tuple(blocks[row, column]) == (block.min(), -block.max())


def test_only_what_has_the_tags_is_in_it():
    meshes = [
        slab((0, 4), (0, 8), 1, "ground"),
        slab((6, 8), (0, 8), 2, "ground"),
        slab((0, 2), (0, 8), 5, "x"),
    ]
    scene = sandbox.Scene(meshes)
    assert field_of(sandbox.Scene(meshes[2]))[0] is None
    field, origin, _ = field_of(scene, cell=0.3)
    owners = field.owners.read().reshape(field.rows, field.columns)
    assert list(owners[5, [2, 16, 24]]) == [0, HOLE, 1]
    np.testing.assert_allclose(field.heights.read()[5, [2, 24]] + origin[1], [1, 2], atol=1e-5)
    np.testing.assert_allclose(field.pictures()["albedo"][5, 2] ** 2, (0.2, 0.4, 0.6), atol=2e-3)
    assert field_of(scene, tags=None, cell=0.3)[0].owners.read()[2] == 2
    with pytest.raises(sandbox.InputError, match="no tag 'lava'"):
        field_of(scene, tags="lava")


@pytest.fixture(scope="module")
def hills():
    """Rough ground of 21 by 13 cells, which are not square."""
    x, z = np.meshgrid(np.linspace(-10, 10, 22), np.linspace(-4, 4, 14))
    y = np.sin(x) + np.random.default_rng(1).random(x.shape)
    index = np.arange(x.size).reshape(x.shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    return sandbox.Mesh(np.stack([x, y, z], axis=-1).reshape(-1, 3), triangles, name="terrain")


def nearest_hits(corners, origins, directions):
    """By brute force, or inf."""
    a, u, v = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    systems = np.stack(np.broadcast_arrays(u, v, -directions[:, None]), axis=-1)
    with np.errstate(all="ignore"):
        systems[np.linalg.det(systems) == 0] = np.nan
        s, t, distance = np.moveaxis(
            (np.linalg.solve(systems, (origins[:, None] - a)[..., None]))[..., 0], 2, 0
        )
    return np.where((s >= 0) & (t >= 0) & (s + t <= 1) & (distance > 0), distance, np.inf).min(axis=1)


def test_rays_meet_the_field_where_they_meet_its_triangles(hills):
    random, count, heights = np.random.default_rng(2), 600, hills.positions[:, 1].reshape(14, 22)
    field = HeightField.of((-10, -4), (20 / 21, 8 / 13), heights, np.zeros((13, 21)), np.ones((13, 21, 3)))
    corners = hills.positions[hills.triangles]
    origins = corners[random.integers(len(corners), size=count)].mean(axis=1)
    origins[:, 1] += 10 ** random.uniform(-3, 0.7, count)
    directions = random.normal(size=(count, 3)) * (1, 0.3, 1)
    directions[:60] = np.tile(np.vstack([np.eye(3), -np.eye(3)]), (10, 1))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rays = Rays(Array.of(np.c_[origins, np.full(count, 1e30)]), Array.of(np.c_[directions, np.zeros(count)]))
    stops, absent = Stops.of_size(count, count), Residency(True, Array.of([[-1, -1, 0, 0]], np.int32))
    stop_at_field(field, absent, Wave(rays, count, False), stops)
    expected = nearest_hits(corners, origins, directions)
    assert 0.3 < np.isfinite(expected).mean() < 0.7
    np.testing.assert_allclose(
        np.where(stops.kinds.read(), stops.distances.read(), np.inf), expected, atol=1e-3
    )


def test_rays_meet_terrain_as_triangles_as_a_height_field_or_not_at_all(hills):
    scene, camera = sandbox.Scene(hills), sandbox.Camera((0, 6, 7), (0, 0, 0))
    low_sun = sandbox.Lighting(sun=(1, 0.4, 0.3))

    def light(policy, **options):
        return render(scene, ambient(direct=True, **options), low_sun, camera, policy=policy)

    triangles, nothing = light("all"), light("without:terrain")
    field = light("without:terrain", heights=passes.height_field)
    assert blotch_error(field, triangles) < 0.003 and blotch_error(nothing, triangles) > 0.3
