"""Morphing and skinning. They write the vertices that the rasteriser draws and the BVH is fitted to."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.geometry import Geometry
from kernels.core.vectors import unit_or
from kernels.launch import kernel
from kernels.runtime import ti, vec3

# The columns of a rig's row. The three places are of its first vertex's values.
VERTEX, FIRST, INFLUENCE, JOINTS, TARGET, TARGETS, WEIGHT = range(7)


@dataclass
class Rigs:
    """All rigs, end to end. Double precision, since joints may place a mesh far from the file's origin."""

    count: int  # of vertices
    rows: Array  # its place in the geometry, in these arrays, in `joints` and in `targets`; and their counts
    shifts: Array  # for each rig: from the mesh's space to the shape's
    owners: Array  # for each vertex: its rig
    positions: Array
    normals: Array
    joints: Array
    shares: Array
    targets: Array  # offsets of the position, then of the normal


@kernel
def deform(rigs: Rigs, matrices: Array, weights: Array, geometry: Geometry) -> None:
    """`matrices` has three rows for each joint."""
    for i in range(rigs.count):
        row = rigs.rows[rigs.owners[i]]
        nth, position, normal = i - row[FIRST], rigs.positions[i], ti.cast(rigs.normals[i], ti.f64)
        for k in range(row[TARGETS]):
            weight = weights[row[WEIGHT] + k]
            if weight != 0:
                offsets = weight * rigs.targets[row[TARGET] + nth * row[TARGETS] + k]
                position, normal = position + offsets[0:3], normal + offsets[3:6]
        zero, total = ti.Vector.zero(ti.f64, 4), ti.f64(0.0)
        x, y, z = zero, zero, zero
        for k in range(row[INFLUENCE] + nth * row[JOINTS], row[INFLUENCE] + (nth + 1) * row[JOINTS]):
            share, first = ti.f64(rigs.shares[k]), 3 * rigs.joints[k]
            x, y, z = (
                x + share * matrices[first],
                y + share * matrices[first + 1],
                z + share * matrices[first + 2],
            )
            total += share
        if total > 0:
            a, b, c = x.xyz, y.xyz, z.xyz
            position = (
                ti.Vector([a.dot(position) + x[3], b.dot(position) + y[3], c.dot(position) + z[3]]) / total
            )
            normal = ti.Vector([b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal)])
            normal *= ti.select(a.cross(b).dot(c) < 0, -1.0, 1.0)
        geometry.positions[row[VERTEX] + nth] = vec3(position + rigs.shifts[rigs.owners[i]])
        if geometry.has_normals:
            geometry.normals[row[VERTEX] + nth] = unit_or(vec3(normal), vec3(0.0))
