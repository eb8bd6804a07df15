import numpy as np
import pytest

import sandbox
from kernels.arrays import Array
from kernels.core.heights import HOLE, HeightField, height_at
from kernels.launch import kernel
from sandbox import passes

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
