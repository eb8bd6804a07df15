"""Lamps' light worked out at a triangle's three vertices, and interpolated between them."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.geometry import Geometry, world_corners
from kernels.core.lanes import LocalArray
from kernels.core.levels import FIRST_TRIANGLE
from kernels.core.surface import turn_normal
from kernels.core.vectors import PI, unit_or
from kernels.core.view import View, pixel_direction
from kernels.launch import func, long_kernel
from kernels.lighting.lamps import DIRECTIONAL, Lamps, shine, spot_share
from kernels.lighting.shading import shading_of
from kernels.raster.clusters import DrawList
from kernels.raster.gbuffer import GBuffer, barycentrics, read_surface
from kernels.raster.rasterise import visible_triangle
from kernels.runtime import FAR, Vec3, ti, vec3, vec4

LINEAR, LINEAR_IF_SKINNED = 16, 7
SLOTS = 1 + LINEAR  # the first is the quadratic lamp's
# A lamp of intensity I and range R, and a linear one that starts at this times I / R², give the ball of that
# radius the same mean irradiance.
_PEAK = 9.6


@dataclass
class VertexLights:
    lamps: Lamps
    lamp_rows: int
    reach: float  # of a linear lamp that has no range
    hero: Vec3
    hero_light: Vec3  # the irradiance on its axis
    hero_radius: float
    skinned: Array  # for each shape
    counts: Array  # for each draw: how many lamps it has; before they are chosen, whether it is seen
    chosen: Array  # SLOTS for each draw, the strongest first


@func
def _linear(lights: VertexLights, lamp: int, point: Vec3) -> tuple[Vec3, Vec3]:
    rows = lights.lamps.rows
    place, power, cone = rows[3 * lamp], rows[3 * lamp + 1], rows[3 * lamp + 2]
    direction, light = place.xyz, power.xyz
    if place[3] != DIRECTIONAL:
        distance, per_range = (place.xyz - point).norm(), ti.select(power[3] > 0, power[3], 1 / lights.reach)
        direction = (place.xyz - point) / ti.max(distance, 1e-18)
        light *= _PEAK * per_range**2 * ti.max(1 - distance * per_range, 0.0) * spot_share(cone, direction)
    return direction, light


@func
def _strength(lamps: Lamps, lamp: int, centre: Vec3, half: Vec3) -> float:
    """At a box's centre, but from no nearer than its radius. 0 if the box is out of range."""
    place, power = lamps.rows[3 * lamp], lamps.rows[3 * lamp + 1]
    strength = power.xyz.sum()
    if place[3] != DIRECTIONAL:
        gap = ti.max(ti.abs(place.xyz - centre) - half, 0.0).norm()
        strength /= ti.max((place.xyz - centre).norm_sqr() + half.norm_sqr(), 1e-16)
        strength = ti.select(gap * power[3] < 1, ti.min(strength, FAR), 0.0)
    return strength


@func
def _choose(lights: VertexLights, draws: DrawList, draw: int) -> None:
    room = 1 + ti.select(lights.skinned[draws.sources[draw][3]], LINEAR_IF_SKINNED, LINEAR)
    strengths, count, first = LocalArray(SLOTS + 1, ti.f32), 0, SLOTS * draw
    for lamp in range(lights.lamp_rows):
        strength = _strength(lights.lamps, lamp, draws.draw_boxes[2 * draw], draws.draw_boxes[2 * draw + 1])
        place = count
        while place > 0:
            if strengths.at[place - 1] >= strength:
                break
            if place < room:
                strengths.at[place] = strengths.at[place - 1]
                lights.chosen[first + place] = lights.chosen[first + place - 1]
            place -= 1
        if strength > 0 and place < room:
            strengths.at[place], lights.chosen[first + place] = strength, lamp
            count = ti.min(count + 1, room)
    lights.counts[draw] = count


@func
def _irradiance(lights: VertexLights, draw: int, point: Vec3, normal: Vec3) -> Vec3:
    reach = lights.hero - point
    fade = ti.max(1 - reach.xz.norm() / lights.hero_radius, 0.0)
    total = lights.hero_light * (fade * ti.max(unit_or(reach, normal).dot(normal), 0.0))
    for slot in range(lights.counts[draw]):
        lamp, direction, light = lights.chosen[SLOTS * draw + slot], vec3(0.0), vec3(0.0)
        if slot == 0:
            direction, _, light = shine(lights.lamps, lamp, point, vec3(0.0))
        else:
            direction, light = _linear(lights, lamp, point)
        total += light * ti.max(direction.dot(normal), 0.0)
    return total


@long_kernel
def light_vertices(
    geometry: Geometry,
    draws: DrawList,
    visibility: Array,
    gbuffer: GBuffer,
    view: View,
    albedos: Array,
    lights: VertexLights,
    light: Buffer,
) -> None:
    """`lights.counts` is zero at first. Instances share vertices, so each pixel lights its own three."""
    for pixel in range(view.width * view.height):
        if visibility[pixel] != 0:
            draw, _ = visible_triangle(draws, visibility[pixel])
            if not lights.counts[draw]:
                lights.counts[draw] = 1
    for draw in range(draws.count):
        if lights.counts[draw]:
            _choose(lights, draws, draw)
    for pixel in range(view.width * view.height):
        if visibility[pixel] != 0:
            draw, triangle = visible_triangle(draws, visibility[pixel])
            # Another view may have drawn another level since.
            instance, _, _, shape = gbuffer.sources[pixel]
            corners = geometry.triangles[
                triangle - draws.draws[draw][1] + draws.levels.shapes[shape][FIRST_TRIANGLE]
            ]
            a, b, c = world_corners(geometry, instance, corners)
            s, direction, total = read_surface(gbuffer, pixel), pixel_direction(view, pixel), vec3(0.0)
            u, v = barycentrics(a, b, c, view.projection.eye, direction)
            for k in range(3):
                normal = s.face
                if geometry.has_normals:
                    vertex = ti.select(k == 0, corners[0], ti.select(k == 1, corners[1], corners[2]))
                    normal = unit_or(turn_normal(geometry, instance, geometry.normals[vertex]), normal)
                    normal *= ti.select(normal.dot(s.face) < 0, -1.0, 1.0)
                at = ti.select(k == 0, vec4(a, 1 - u - v), ti.select(k == 1, vec4(b, u), vec4(c, v)))
                total += at[3] * _irradiance(lights, draw, at.xyz, normal)
            light.pixels[pixel] = total * shading_of(albedos, s, direction.normalized()).brdf.albedo / PI
