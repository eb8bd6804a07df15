"""Small scenes to stream, a policy that does as it is told, and an audit of the pool."""

import numpy as np

from kernels.bvh.forest import tile_bytes
from sandbox import Camera, Material, Mesh, Request, Scene
from sandbox.scene.lod import lod_chains
from tests.oracles import affine, closed_sphere, grid_triangles

MB = 2**20
AT_ONCE = {"hysteresis": 0}  # nothing lingers


def at(x, y=0.0, z=0.0):
    return Camera((x, y, z), (x, y, z - 1))


def ball(cells=4, material=None, smooth=False):
    """Of radius 1, with 12 x cells² triangles."""
    points, triangles = closed_sphere(cells)
    return Mesh(points, triangles, material or Material(), normals=points if smooth else None)


def sheet(cells, half, material=None, height=lambda x, z: 0 * x):
    """A square grid over X and Z, which faces up."""
    x, z = (side.ravel() for side in np.meshgrid(*[np.linspace(-half, half, cells + 1)] * 2))
    points = np.stack([x, height(x, z), z], axis=1)
    return Mesh(points, grid_triangles(cells, cells)[:, ::-1], material or Material())


def row_of_balls(count, step=10.0, shared=False, cells=4):
    """Along X, from step / 2 on."""
    places = [affine(1, (step * (i + 0.5), 0, 5)) for i in range(count)]
    if shared:
        return Scene(ball(cells), [0] * count, places)
    return Scene([ball(cells) for _ in range(count)], None, places)


def chain_of(mesh):
    return lod_chains([mesh])[0]


def tree_bytes(triangles):
    """As the manual states them."""
    return max(60 * triangles // 160, -(-40 * triangles // 160)) * 160


class Told:
    """Answers with the fields that it holds: each one value, or one for each piece."""

    def __init__(self, level, **fields):
        self.level = level
        vars(self).update(fields)

    def __call__(self, view):
        fields = vars(self).items()
        return Request(**{name: np.array(v)[view.instances] if np.ndim(v) else v for name, v in fields})


def assert_record_is_true(streamer, record):
    """The pool's gaps and the blocks of all trees fill it exactly, and the record says what they hold."""
    structure, held = streamer.residents.structure, streamer.residents.held
    shapes = np.flatnonzero(structure.starts >= 0)
    np.testing.assert_array_equal(shapes, np.unique(held[held >= 0]))
    counts = [len(streamer.scene.shapes.meshes[shape].triangles) for shape in shapes]
    trees = list(zip(structure.starts[shapes].tolist(), map(tree_bytes, counts), strict=True))
    tops = [
        (t.start, tile_bytes(t.count, t.entries)) for t in (*structure.tiles.values(), structure._joint) if t
    ]
    gaps = [(begin, end - begin) for begin, end in structure.pool._gaps]
    end = 0
    for start, size in sorted(trees + tops + gaps):
        assert start == end
        end += size
    assert end == record.bytes + record.free_bytes <= structure.pool.words.nbytes
    assert record.blas_bytes == sum(size for _, size in trees)
    assert record.top_bytes == sum(size for _, size in tops)
    assert record.bytes == record.blas_bytes + record.top_bytes <= record.peak_bytes
    assert record.triangles == sum(counts)
    assert record.instances == (held[:, :2] >= 0).any(axis=1).sum()
    assert sum(tile.count for tile in structure.tiles.values()) == (held[:, :2] >= 0).sum()
    assert (record.waiting, record.cut) == (len(streamer.waiting), len(streamer.cut))
    assert_within_budgets(streamer.settings, record)


def assert_within_budgets(settings, record):
    if settings.budget_mb is not None:
        assert max(record.peak_bytes, record.bytes + record.free_bytes) <= settings.budget_mb * MB
    if settings.build_triangles is not None:
        assert record.triangles_built <= settings.build_triangles
