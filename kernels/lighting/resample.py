"""Reservoir resampling of the first bounce, after Ouyang et al., "ReSTIR GI": pixels share what they find.

A pixel's sample is the point that its ray met, or a direction to the sky, with the light from there. Each
pixel streams its neighbours' samples through a reservoir, and takes one for its diffuse part.

Weights are pairwise (Bitterli, "Correlations and Reuse for Fast and Accurate Physically Based Light
Transport"), with visibility. One ray asks whether the pixel sees the sample that it takes, and one whether a
neighbour would have found the pixel's own. So no light is lost beside what casts a shadow. The one bias is
that a sample is taken to look the same from neighbouring pixels.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Rays, World
from kernels.bvh.traverse import trace_any
from kernels.core.brdf import make_brdf
from kernels.core.geometry import world_corners
from kernels.core.lanes import as_float, as_int
from kernels.core.random import mix, unit
from kernels.core.surface import clearance, is_sharp
from kernels.core.vectors import PI, luminance, unit_or
from kernels.core.view import View, pixel_direction
from kernels.launch import func, kernel, long_kernel
from kernels.lighting import film as parts
from kernels.lighting.batch import Paths, Stage, Step, path_seed, pixel_and_key
from kernels.lighting.paths import leaving
from kernels.lighting.stand_ins import leave_ray
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import pack_direction, unpack_direction, unpack_mask
from kernels.runtime import Vec3, Wide, ti, vec3, vec4

_NEIGHBOURS, _RADIUS = 16, 16  # the radius is in pixels
_LEAST_DIFFUSE = 1e-4  # in each channel, of a pixel whose light tells what arrived
_NONE, _TAKES, _GIVES = range(3)  # a pixel's role; one that gives also takes


@dataclass
class Reservoirs:
    """An element for each path of a band."""

    origins: Array  # of its rays, and the bits of its packed face
    normals: Array  # and its role
    skips: Array
    diffuse: Array
    shares: Array  # of the path's light, that which is diffuse
    points: Array  # its sample: just off a surface, and 1; or a direction, and 0
    fronts: Array  # the normal there, and `_coupling` with the path's own pixel
    light: Array  # its estimate of irradiance / pi, and how much of that is direct
    taken: Array  # the same, for the reservoir's sample with its weight
    kept: Array  # the weight of its own, if the neighbour sees that too
    rays: Rays  # two planes: to the sample taken, and from the neighbour
    blocked: Array


class Resampler:
    def __init__(self, rays: Rays) -> None:
        """Two rays for each path of a band."""
        self.rays, band = rays, rays.origins.length // 2
        rows = {name: Array(band, width=4) for name in ("origins", "normals", "points", "fronts", "light")}
        own = {name: Array.in_planes(band, width=3) for name in ("diffuse", "shares")}
        self._state = Reservoirs(
            **rows,
            **own,
            skips=Array(band, np.int32, 4),
            taken=Array.in_planes(band, width=4),
            kept=Array(band),
            rays=rays,
            blocked=Array(2 * band, np.int32),
        )

    def note(self, stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, step: Step) -> None:
        """Once the rays from the GBuffer have their hits."""
        _note_samples(stage, view, gbuffer, paths, step, self._state)

    def share(self, world: World, stage: Stage, view: View, paths: Paths, step: Step) -> None:
        """Once the paths have ended. A sky map is sampled directly, so its light is left as it is."""
        state, with_sky = self._state, stage.lights.sky.width == 0
        _choose(view, paths, step, with_sky, stage.lights.ray_length, state)
        trace_any(world, state.rays, 2 * step.count, state.blocked)
        _take(paths, step, with_sky, state)


@func
def _coupling(state: Reservoirs, i: int, point: Wide, front: Vec3) -> float:
    """The geometry term between a pixel and a sample. It goes with the chance that the pixel finds it."""
    reach = point.xyz - point[3] * state.origins[i].xyz
    square = ti.max(reach.norm_sqr(), 1e-15)
    rise, slant = state.normals[i].xyz.dot(reach), ti.select(point[3] > 0, -front.dot(reach), 1.0)
    return ti.select((rise > 0) & (slant > 0), (rise / square) * (slant / square), 0.0)


@func
def _aim(state: Reservoirs, place: int, i: int, point: Wide, length: float, seed: int) -> None:
    """Leave a ray from a pixel to a sample, unless that lies behind its face or beyond its rays' reach."""
    origin = state.origins[i]
    reach = point.xyz - point[3] * origin.xyz
    to, distance = unit_or(reach, vec3(0.0)), ti.select(point[3] > 0, reach.norm(), length)
    rise = to.dot(unpack_direction(as_int(origin[3])))
    if (rise > 0) & (distance <= length):
        leave_ray(
            state.rays, place, vec4(origin.xyz, distance), vec4(to, as_float(seed)), state.skips[i], rise
        )


@long_kernel
def _note_samples(
    stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, step: Step, state: Reservoirs
) -> None:
    for i in range(step.count):
        pixel, key = pixel_and_key(paths, step, i)
        role, normal, share, point, front = _NONE, vec3(0.0), vec3(0.0), vec4(0.0), vec3(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            arriving = pixel_direction(view, pixel).normalized()
            s = read_surface(gbuffer, pixel)
            s.origin, skip = leaving(stage, view, gbuffer, paths, pixel, s, arriving, path_seed(key, step))
            if s.transmission == 0 and not is_sharp(s):
                cosine = -arriving.dot(s.normal)
                local = vec3(ti.sqrt(ti.max(1 - cosine * cosine, 0.0)), 0.0, cosine)
                diffuse = make_brdf(stage.albedo_table, s, local).diffuse
                role, normal = ti.select(diffuse.min() >= _LEAST_DIFFUSE, _GIVES, _TAKES), s.normal
                state.origins[i] = vec4(s.origin, as_float(pack_direction(s.face)))
                state.diffuse[i], state.skips[i] = diffuse, skip
                if paths.rays.origins[i][3] > 0:
                    to, weight, hit = paths.rays.directions[i].xyz, paths.weights[i], paths.hits.places[i]
                    whole = ti.max(PI * weight[3] * weight.xyz, 1e-30)
                    share, point = ti.min(diffuse * to.dot(normal) / whole, 1.0), vec4(to, 0.0)
                    if as_int(hit[3]) != MISS:
                        instance, corners = paths.hits.instances[i], stage.geometry.triangles[as_int(hit[3])]
                        a, b, c = world_corners(stage.geometry, instance, corners)
                        front = unit_or((b - a).cross(c - a), -to)
                        front *= ti.select(front.dot(to) > 0, -1.0, 1.0)
                        gap = 2 * clearance(stage.geometry, instance, a, b, c, front)[0] + 2.0**-18 * hit[0]
                        point = vec4(a + (hit[1] * (b - a) + hit[2] * (c - a) + gap * front), 1.0)
        state.normals[i], state.shares[i], state.points[i] = vec4(normal, role), share, point
        state.fronts[i] = vec4(front, _coupling(state, i, point, front))


@func
def _is_alike(state: Reservoirs, i: int, other: int) -> int:
    """Whether another pixel gives samples, and lies in about the same plane."""
    normal, there = state.normals[i].xyz, state.normals[other]
    apart = state.origins[other].xyz - state.origins[i].xyz
    return (
        (there[3] == _GIVES)
        & (normal.dot(there.xyz) > 0.9)
        & (normal.dot(apart) ** 2 <= 0.1 * apart.norm_sqr())
    )


@long_kernel
def _choose(view: View, paths: Paths, step: Step, with_sky: int, length: float, state: Reservoirs) -> None:
    for i in range(step.count):
        direct = paths.light[parts.FROM_SKY * step.count + i] * with_sky
        light = direct + paths.light[parts.BOUNCED * step.count + i]
        estimate = vec3(0.0)
        if state.fronts[i][3] > 0:
            estimate = light * state.shares[i] / ti.max(state.diffuse[i], 1e-30)
        state.light[i] = vec4(estimate, direct.sum() / ti.max(light.sum(), 1e-30))

    for i in range(step.count):
        pixel, key = pixel_and_key(paths, step, i)
        column, seed, noise = pixel % view.width, path_seed(key, step), mix(~key, step.sample)
        alike, witness, chosen, total = 0, i, i, 0.0
        state.rays.origins[i], state.rays.origins[step.count + i] = vec4(0.0), vec4(0.0)
        for turn in range(ti.select(state.normals[i][3] != _NONE, _NEIGHBOURS, 0)):
            bits = mix(noise, turn)
            across = (int(bits & 255) * (2 * _RADIUS + 1) >> 8) - _RADIUS
            other = i + across + ((int(bits >> 8 & 255) * (2 * _RADIUS + 1) >> 8) - _RADIUS) * view.width
            if (0 <= column + across < view.width) & (0 <= other < step.count) & (other != i):
                if _is_alike(state, i, other):
                    alike, witness, light = alike + 1, other, state.light[other].xyz
                    if light.max() > 0:
                        front = state.fronts[other]
                        mine = _coupling(state, i, state.points[other], front.xyz)
                        weight = luminance(light) * _NEIGHBOURS * mine / (mine + _NEIGHBOURS * front[3])
                        total += weight
                        chosen = ti.select(unit(mix(bits, 1)) * total < weight, other, chosen)
        kept = 1.0
        if chosen != i:
            _aim(state, i, i, state.points[chosen], length, seed)
            light = state.light[chosen]
            state.taken[i] = vec4(light.xyz * (total / alike / luminance(light)), light[3])
        if alike and state.light[i].xyz.max() > 0:
            front = state.fronts[i]
            theirs = _coupling(state, witness, state.points[i], front.xyz)
            if theirs > 0:
                _aim(state, step.count + i, witness, state.points[i], length, seed)
                kept = front[3] / (front[3] + _NEIGHBOURS * theirs)
        state.kept[i] = kept


@kernel
def _take(paths: Paths, step: Step, with_sky: int, state: Reservoirs) -> None:
    for i in range(step.count):
        scale, taken = vec3(1.0), vec4(0.0)
        if not state.blocked[step.count + i]:
            scale -= state.shares[i] * (1 - state.kept[i])
        if not state.blocked[i]:
            taken = state.taken[i]
            taken.xyz *= state.diffuse[i]
        sky, bounced = parts.FROM_SKY * step.count + i, parts.BOUNCED * step.count + i
        if with_sky:
            paths.light[sky] = paths.light[sky] * scale + taken.xyz * taken[3]
        paths.light[bounced] = paths.light[bounced] * scale + taken.xyz * (1 - taken[3])
