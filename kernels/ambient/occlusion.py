"""Ambient occlusion: the share of cosine-weighted rays that meet nothing within a radius.

It is traced, or estimated from the depths on the screen. There, each block of 4 x 4 pixels shares out a
pattern of samples, which a blur then gathers.
"""

from kernels.ambient.gather import cosine_direction
from kernels.arrays import Array
from kernels.bvh.rays import Rays
from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid, level_texel
from kernels.core.lanes import as_float
from kernels.core.levels import DRAWS
from kernels.core.random import mix, sample_pair, unit
from kernels.core.vectors import on_circle
from kernels.core.view import View, pixel_direction, project_direction
from kernels.launch import func, kernel
from kernels.lighting.batch import Stage
from kernels.lighting.stand_ins import leave_ray, lift, other_level
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec4

LEVELS = 4  # of the pyramid
_BIAS = 0.04  # the sine of the height above a surface under which nothing occludes it


def first_of_four(a: Wide, b: Wide, c: Wide, d: Wide) -> Wide:
    """A mean or a minimum of depths would be a point on no surface."""
    return a


@func
def _pattern(x: int, y: int, seed: int) -> Vec3:
    """Three numbers, each of which covers the unit interval evenly over a block."""
    cell = ((x ^ y) & 1) * 8 + (y & 1) * 4 + ((x ^ y) & 2) + ((y & 2) >> 1)
    shifts = ti.Vector([unit(mix(seed, k)) for k in ti.static(range(3))])
    return ti.math.fract(ti.Vector([cell, cell * 7, cell * 3]) / 16 + shifts)


@func
def _point_at(view: View, depth: Buffer, pyramid: Pyramid, at: Vec2, pixels_away: float) -> Vec3:
    """From the eye. Far samples come from a coarse level, which stays in the cache."""
    x = int(ti.min(ti.max(at[0] + 0.5, 0.0), view.width - 1))
    y = int(ti.min(ti.max(at[1] + 0.5, 0.0), view.height - 1))
    halvings, z = 0, 0.0
    for k in ti.static(range(LEVELS)):
        halvings += ti.select(pixels_away > 16 << k and k < pyramid.levels, 1, 0)
    if halvings:
        z = level_texel(pyramid, halvings - 1, x >> halvings, y >> halvings)
        x, y = x >> halvings << halvings, y >> halvings << halvings
    else:
        z = depth.pixels[y * view.width + x]
    return ti.min(z, 1e15) * (view.corner + x * view.step_x + y * view.step_y)


@func
def _rises(reach: Vec3, face: Vec3, point: Vec3) -> int:
    """By more than rounding, which is all that there is between a pixel and itself."""
    return reach.dot(face) > _BIAS * reach.norm() + 1e-5 * ti.abs(point).max()


@kernel
def sample_hemispheres(
    gbuffer: GBuffer,
    view: View,
    depth: Buffer,
    pyramid: Pyramid,
    radius: float,
    samples: int,
    seed: int,
    result: Buffer,
) -> None:
    """SSAO: a point above the surface is blocked if it lies behind something that is near."""
    for pixel in range(view.width * view.height):
        blocked, here = 0.0, vec2(pixel % view.width, pixel // view.width)
        if unpack_mask(gbuffer.words[pixel]):
            s, point = read_surface(gbuffer, pixel), depth.pixels[pixel] * pixel_direction(view, pixel)
            shifts = _pattern(int(here[0]), int(here[1]), seed)
            for k in range(samples):
                turn, far = ti.math.fract(shifts.yz + k * vec2(0.618034, 0.754878))
                to = cosine_direction(s.normal, vec2((k + shifts[0]) / samples, turn))
                seen = project_direction(view.projection, point + radius * (0.02 + 0.98 * far) ** 0.25 * to)
                if seen[2] > 1e-3 * depth.pixels[pixel]:
                    at = seen.xy / seen[2]
                    there = _point_at(view, depth, pyramid, at, (at - here).norm())
                    reach, gap = there - point, (there - point).norm()
                    if there.dot(view.projection.forward) < seen[2] and _rises(reach, s.face, point):
                        blocked += ti.min(ti.max(2.5 - gap / radius, 0.0), 1.0)
        result.pixels[pixel] = 1 - blocked / samples


@func
def _arc(sine: float, cosine: float, across: float, along: float) -> float:
    """The cosine-weighted opening from the line of sight to a horizon, for a normal with these two parts."""
    angle = ti.atan2(sine, cosine)
    return along * sine * sine + across * (angle - sine * cosine)


@kernel
def search_horizons(
    gbuffer: GBuffer,
    view: View,
    depth: Buffer,
    pyramid: Pyramid,
    radius: float,
    slices: int,
    steps: int,
    seed: int,
    result: Buffer,
) -> None:
    """HBAO, with the integral of Jimenez et al.'s ground-truth AO."""
    for pixel in range(view.width * view.height):
        opening, whole, here = 1e-9, 1e-9, vec2(pixel % view.width, pixel // view.width)
        if unpack_mask(gbuffer.words[pixel]):
            s, point = read_surface(gbuffer, pixel), depth.pixels[pixel] * pixel_direction(view, pixel)
            to_eye, shifts = -point.normalized(), _pattern(int(here[0]), int(here[1]), seed)
            per_pixel = depth.pixels[pixel] * view.step_x.norm()
            longest = ti.min(radius / per_pixel, 0.5 * (view.width + view.height))
            for side in range(2 * slices):
                way = on_circle((side + shifts[0]) / (2 * slices))
                aside = way[0] * view.step_x + way[1] * view.step_y
                aside = (aside - aside.dot(to_eye) * to_eye).normalized(1e-30)
                across, along = s.normal.dot(aside), ti.max(s.normal.dot(to_eye), 1e-3)
                flat = -across * ti.rsqrt(across * across + along * along)  # the cosine of the lowest horizon
                horizon, shift = flat, ti.math.fract(shifts[1] + 0.618034 * side)
                for step in range(steps):
                    share = (step + shift) / steps
                    away = 1 + longest * share * (0.5 + 0.5 * share)
                    reach = _point_at(view, depth, pyramid, here + away * way, away) - point
                    gap = reach.norm() + 1e-30
                    if _rises(reach, s.face, point):
                        nearness = ti.min(ti.max(3.2 - 2 * gap / radius, 0.0), 1.0)
                        horizon = ti.max(horizon, flat + nearness * (reach.dot(to_eye) / gap - flat))
                opening += _arc(ti.sqrt(ti.max(1 - horizon * horizon, 0.0)), horizon, across, along)
                whole += _arc(ti.sqrt(ti.max(1 - flat * flat, 0.0)), flat, across, along)
        result.pixels[pixel] = ti.min(ti.max(opening / whole, 0.0), 1.0)


@kernel
def aim_rays(
    stage: Stage, gbuffer: GBuffer, view: View, radius: float, seed: int, sample: int, rays: Rays
) -> None:
    for pixel in range(view.width * view.height):
        rays.origins[pixel] = vec4(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            s, key = read_surface(gbuffer, pixel), mix(seed, pixel)
            to, tag = cosine_direction(s.normal, sample_pair(key, 0, sample)), int(mix(key, sample))
            to -= 2 * ti.min(to.dot(s.face), 0.0) * s.face  # a bent normal must not send it into its surface
            skip, arriving = ti.Vector([0, 0, 0, 0]), s.origin - view.projection.eye
            if rays.has_skips:
                source, distance = gbuffer.sources[pixel], arriving.norm()
                raised = lift(stage, source, ti.abs(arriving.dot(s.face)) / distance, distance)
                s.origin -= raised / distance * arriving
                skip = other_level(stage, source, tag & (DRAWS - 1))
            leave_ray(rays, pixel, vec4(s.origin, radius), vec4(to, as_float(tag)), skip, to.dot(s.face))


@kernel
def add_open(gbuffer: GBuffer, blocked: Array, weight: float, result: Buffer) -> None:
    for pixel in range(result.width * result.height):
        if not (blocked[pixel] and unpack_mask(gbuffer.words[pixel])):
            result.pixels[pixel] = ti.min(result.pixels[pixel] + weight, 1.0)
