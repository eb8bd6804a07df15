"""Rays against a height field, in the cells whose own instance is not resident.

Those cells are solid below their tops. A ray that starts inside them passes freely until it comes out.
"""

from kernels.core.buffers import texel
from kernels.core.heights import HOLE, STEEP, HeightField, cell_albedo, height_range
from kernels.core.lanes import as_float, as_int
from kernels.core.levels import Residency
from kernels.core.surface import Surface
from kernels.launch import func, long_kernel
from kernels.lighting.stops import SURFACE, Stops, Wave, is_absent, stop_ray
from kernels.lighting.walks import begin_walk, clipped, next_cell
from kernels.raster import packing
from kernels.runtime import FAR, Vec2, Vec3, Wide, ti, vec2, vec3, vec4

# Its cell is HOLE if the ray meets nothing.
FieldHit = ti.types.struct(cell=int, distance=float, normal=vec3)


@func
def _slopes(four: Wide, at: Vec2) -> Vec2:
    """Of the triangle at this place in a cell, for a step of one cell."""
    return ti.select(
        at[0] >= at[1], vec2(four[1] - four[0], four[3] - four[1]), vec2(four[3] - four[2], four[2] - four[0])
    )


@func
def _meet_cell(field: HeightField, walk: Wide, gap: float) -> tuple[float, Vec3, int]:
    """Where the line goes into the cell's solid, or FAR; the normal there; and whether it is ever outside."""
    column, row = walk.cell
    four = vec4([texel(field.heights, column + k % 2, row + k // 2) for k in ti.static(range(4))])
    start, flat = walk.origin.xz - walk.cell, walk.direction.xz
    across = flat[0] - flat[1]
    diagonal = ti.select(ti.abs(across) > 1e-20, (start[1] - start[0]) / across, walk.leave)
    diagonal = ti.min(ti.max(diagonal, walk.enter), walk.leave)
    distance, normal, is_out = FAR, vec3(0.0), walk.was_over
    for half in range(2):
        first, last = ti.select(half, diagonal, walk.enter), ti.select(half, walk.leave, diagonal)
        slopes = _slopes(four, start + 0.5 * (first + last) * flat)
        before = walk.origin[1] + first * walk.direction[1] - four[0] - slopes.dot(start + first * flat)
        after = before + (last - first) * (walk.direction[1] - slopes.dot(flat))
        if distance == FAR and last > first:
            if is_out and before < -gap:  # through the cell's side
                inside = ti.abs(start + first * flat - 0.5)
                side = ti.select(inside[0] > inside[1], vec3(flat[0], 0.0, 0.0), vec3(0.0, 0.0, flat[1]))
                distance, normal = first, -ti.math.sign(side) + vec3(0.0, 1e-6, 0.0)
            elif (is_out or before > 0) and after < ti.min(before, 0.0):
                distance = first + (last - first) * ti.max(before, 0.0) / (before - after)
                normal = vec3(-slopes[0], 1.0, -slopes[1]) / field.step
            is_out = is_out or after > 0
    return distance, normal, is_out


@func
def field_gap(field: HeightField) -> float:
    """More than its heights and places are rounded by."""
    top = height_range(field, field.ranges.levels, 0, 0)
    extent = field.step.xz * vec2(field.columns, field.rows)
    return 2.0**-18 * (ti.abs(field.corner).max() + extent.max() + ti.abs(top).max())


@func
def meet_field(
    field: HeightField, residency: Residency, origin: Vec3, direction: Vec3, span: Vec2, seed: int
) -> Wide:
    start, heading = (origin - field.corner) / field.step, direction / field.step
    gap, top = field_gap(field), height_range(field, field.ranges.levels, 0, 0)
    for axis, size in ti.static(((0, field.columns), (2, field.rows))):
        span = clipped(clipped(span, start[axis], heading[axis]), size - start[axis], -heading[axis])
    span = clipped(clipped(span, start[1] - top[0] + gap, heading[1]), top[1] + gap - start[1], -heading[1])
    hit = FieldHit(cell=HOLE)
    if span[0] < span[1]:
        walk = begin_walk(start, heading, span, field.columns, field.rows, 1 << 16)
        while hit.cell == HOLE:
            if not next_cell(walk, field.ranges, not walk.was_over):
                break
            cell, is_solid = walk.cell[1] * field.columns + walk.cell[0], 0
            if field.owners[cell] != HOLE:
                is_solid = is_absent(residency, field.owners[cell], seed)
            if is_solid:
                distance, normal, walk.was_over = _meet_cell(field, walk, gap)
                if distance < FAR:
                    hit = FieldHit(cell, distance, normal.normalized())
            else:
                walk.was_over = True
    return hit


@long_kernel
def stop_at_field(field: HeightField, residency: Residency, wave: Wave, stops: Stops) -> None:
    for i in range(wave.count):
        origin, direction = wave.rays.origins[i], wave.rays.directions[i]
        if origin[3] > 0:
            # The field may bury a light in the cells of what carries it, so shadow rays end before those.
            span = vec2(stops.clear[i], origin[3] - wave.are_shadows * 1.5 * field.step.xz.norm())
            hit = meet_field(field, residency, origin.xyz, direction.xyz, span, as_int(direction[3]))
            if hit.cell != HOLE:
                point = origin.xyz + hit.distance * direction.xyz + field_gap(field) * hit.normal
                anchor = vec4(point, as_float(packing.pack_direction(hit.normal)))
                stop_ray(wave, stops, i, SURFACE, hit.distance, anchor)
                if not wave.are_shadows:
                    albedo = cell_albedo(field, hit.cell, hit.normal.xz.norm() > STEEP * hit.normal[1])
                    s = Surface(normal=hit.normal, albedo=albedo, roughness=1.0)
                    stops.words[i] = packing.pack(s, packing.SURFACE, 0.0)
