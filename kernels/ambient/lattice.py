"""Nested grids of sites that have captured the light, and how much a point should trust each.

A site knows how far it sees in each direction, and counts for little behind that, as in Majercik et al.,
"Dynamic Diffuse Global Illumination with Ray-Traced Irradiance Fields". In place of their moments, the test
is by how far its four nearest rays fall short, so that one which passes a corner does not excuse the others.
"""

from dataclasses import dataclass

from kernels.ambient.sphere import four_texels
from kernels.arrays import Array
from kernels.launch import func, kernel
from kernels.runtime import Vec3, Wide, ti, vec3

SIGHT_SIDE = 16  # of a site's map of distances
SIGHT, SIGHT_STEPS = 2.5, 255  # it ends at so many spacings, in so many steps
# A grid's rows: its first site's place, and the spacing; its counts of sites, and its first site's number;
# the low corner of the box that it serves, and the width over which it fades there; and the high corner.
ROWS = 4
_SOFTNESS = 0.05  # in spacings
_LAST_RESORT = 1e-7  # the weight of a hidden site


@dataclass
class Lattice:
    grids: int  # from the finest to the one that covers the scene
    rows: Array
    places: Array  # of each site, in spacings from its grid point; and 0 if it is buried, or else 1
    distances: Array


@func
def share_of(lattice: Lattice, grid: int, point: Vec3) -> float:
    """Of what the finer grids leave."""
    low, high = lattice.rows[ROWS * grid + 2], lattice.rows[ROWS * grid + 3]
    return ti.min(ti.max(ti.min(point - low.xyz, high.xyz - point).min() / low[3], 0.0), 1.0)


@func
def cell_of(lattice: Lattice, grid: int, point: Vec3, lift: Vec3) -> Wide:
    """`lift`, in spacings, takes a point off its surface. `within` is in spacings from the first corner."""
    start, counts = lattice.rows[ROWS * grid], lattice.rows[ROWS * grid + 1]
    at = ti.min(ti.max((point - start.xyz) / start[3] + lift, 0.0), counts.xyz - 1)
    corner = ti.min(ti.floor(at), counts.xyz - 2)
    strides = ti.cast(vec3(counts[1] * counts[2], counts[2], 1.0), int)
    first = int(counts[3]) + strides.dot(int(corner))
    return Cell(first, strides, at - corner, start.xyz + corner * start[3], start[3])


Cell = ti.types.struct(first=int, strides=ti.math.ivec3, within=vec3, start=vec3, spacing=float)


@func
def _sights(distances: Array, site: int, direction: Vec3) -> tuple[Wide, Wide]:
    """How far a site sees along four rays around a direction, and their weights."""
    texels, weights = four_texels(direction, SIGHT_SIDE)
    steps = ti.Vector([float(distances[site * SIGHT_SIDE**2 + texels[k]]) for k in ti.static(range(4))])
    return steps * (SIGHT / SIGHT_STEPS), weights


@kernel
def in_sight(distances: Array, sites: Array, offsets: Array, count: int, seen: Array) -> None:
    for i in range(count):
        sights, _ = _sights(distances, sites[i], offsets[i])
        seen[i] = ti.select(sights.min() > offsets[i].norm(), 1, 0)


@func
def corner_of(lattice: Lattice, cell: Wide, corner: int, face: Vec3) -> tuple[int, float, Vec3]:
    """One of a cell's eight sites, its weight before they are made to add up to 1, and where it is."""
    step = ti.Vector([corner >> 2, (corner >> 1) & 1, corner & 1])
    site = cell.first + step.dot(cell.strides)
    place = lattice.places[site]
    near = ti.max(1 - ti.abs(cell.within - step), 0.01)
    away = cell.within - step - place.xyz
    distance = ti.max(away.norm(), 1e-6)
    sights, weights = _sights(lattice.distances, site, away)
    seen = 1 / (1 + (weights.dot(ti.max(distance - sights, 0.0)) / _SOFTNESS) ** 2)
    seen *= seen * seen * ti.select(place[3] > 0, 1.0, seen * seen * seen)
    in_front = (0.5 - 0.5 * away.dot(face) / distance) ** 2 + 0.05
    weight = near[0] * near[1] * near[2] * in_front * (seen + _LAST_RESORT * (place[3] + 1e-6))
    return site, weight, cell.start + (step + place.xyz) * cell.spacing
