"""The path tracer, started at a bake's sites: probes in the air, or texels on surfaces.

A site's paths leave through the cells of a square, and a few more go straight to emitters and to a sky map.
So each path brings light from one direction. None goes straight to the sun or to a lamp.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from kernels.ambient.probes import mean_of
from kernels.ambient.sphere import TERMS, direction_at, nearest_texel, projection
from kernels.arrays import Array
from kernels.bvh.rays import World
from kernels.core.geometry import Geometry
from kernels.core.lanes import as_float, as_int
from kernels.core.levels import DRAWS
from kernels.core.materials import Materials
from kernels.core.random import mix, reversed_index, sample_pair
from kernels.core.vectors import PI, on_circle, tangents
from kernels.core.view import View
from kernels.launch import func, kernel, long_kernel
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Journey, Paths, Step, keep_journey, slot_kind
from kernels.lighting.film import Film
from kernels.lighting.lights import Lights, LightSample, mis_weight, sky_radiance
from kernels.lighting.tracer import PathTracer, sampled_kinds
from kernels.raster.gbuffer import GBuffer
from kernels.runtime import FAR, Vec2, Vec3, device, ti, vec2, vec3, vec4

_SPREAD = 0.05  # the angle over which paths filter textures


@dataclass
class Sites:
    places: Array  # and in the fourth lane, the bits of a seed
    normals: Array  # zero for a site in the air
    side: int  # of the square
    aimed: int  # paths to each kind of light
    # Aimed paths count as so many where they vie with the square's. With 1, they light only specks of a map.
    rivalry: float
    paths: int = 0  # of each site
    first: int = 0  # the sites of this batch
    count: int = 0


@dataclass
class Gathered:
    """A batch's paths. Their light is times the solid angle; on a surface, times the cosine over pi too."""

    sites: Sites
    light: Array  # as in `Paths`
    directions: Array  # and that factor, for the square's paths


class Gatherer(PathTracer):
    def __init__(self, lights: Lights, sites: Sites) -> None:
        aims = sum(kind in (kinds.EMITTER, kinds.SKY_MAP) for kind in sampled_kinds(lights, 0))
        self._lights, self._sites = lights, replace(sites, paths=sites.side**2 + aims * sites.aimed)
        super().__init__(1)
        self.band = min(max(sites.places.length, 1) * self._sites.paths, device.pick(cpu=2**17, gpu=2**21))
        self._directions = Array.in_planes(self.band, width=4)

    def batches(self, world: World, view: View, bounces: int, rounds: int) -> Iterator[Gathered]:
        """All of the sites, so many times. A site's light does not depend on which others are with it."""
        sites, view = self._sites, replace(view, footprint=_SPREAD)
        film, at_once = replace(Film.of_size(0, 0), is_guided=False), self.band // sites.paths
        for first in range(0, sites.places.length, at_once):
            sites.first, sites.count = first, min(at_once, sites.places.length - first)
            for turn in range(rounds):
                step = Step(
                    0, sites.count * sites.paths, 0, reversed_index(turn), True, 0, 0, 0, True, listed=True
                )
                self.follow(world, self._lights, view, cast(GBuffer, sites), film, bounces, step)
                yield Gathered(sites, self.paths(self._lights).light, self._directions)

    def leave_gbuffer(
        self, world: World, lights: Lights, view: View, gbuffer: GBuffer, film: Film, step: Step
    ) -> None:
        """The sites take the GBuffer's place."""
        paths = self.paths(lights)
        _leave_sites(world.geometry, world.materials, lights, self._sites, paths, step, self._directions)


def sites_at(places: np.ndarray, seeds: np.ndarray, normals: np.ndarray, *settings: int) -> Sites:
    rows = np.column_stack([places.astype(np.float32).view(np.int32), seeds.astype(np.int32)])
    return Sites(Array.of(rows, np.int32).view(np.float32, 4), Array.of(normals), *settings)


@func
def cosine_direction(normal: Vec3, random: Vec2) -> Vec3:
    x, y = tangents(normal)
    across = ti.sqrt(random[0]) * on_circle(random[1])
    return across[0] * x + across[1] * y + ti.sqrt(ti.max(1 - random[0], 1e-6)) * normal


@func
def _density(sites: Sites, normal: Vec3, direction: Vec3) -> float:
    """Of the square's paths, for each aimed path."""
    density = ti.max(normal.dot(direction), 0.0) / PI
    if normal.norm_sqr() == 0:
        density = 0.25 / ti.abs(direction).sum() ** 3
    return density * sites.side * sites.side / sites.rivalry


@long_kernel
def _leave_sites(
    geometry: Geometry,
    materials: Materials,
    lights: Lights,
    sites: Sites,
    paths: Paths,
    step: Step,
    directions: Array,
) -> None:
    for i in range(step.count):
        site, number, cells = sites.first + i // sites.paths, i % sites.paths, sites.side * sites.side
        origin, seed, normal = sites.places[site].xyz, as_int(sites.places[site][3]), sites.normals[site]
        key, in_air = mix(seed, number), normal.norm_sqr() == 0
        random, noise = sample_pair(key, -1, step.sample), mix(key, step.sample)
        found, kind, share = LightSample(distance=FAR), kinds.ESCAPE, 0.0
        if number < cells:
            at = vec2(number % sites.side, number // sites.side) + random
            found.direction, share = direction_at(at, sites.side)
            if not in_air:
                found.direction, share = cosine_direction(normal, at / sites.side), 1 / cells
        else:
            turn = (number - cells) % sites.aimed
            random[0] = ti.min((turn + random[0]) / sites.aimed, 1 - 1e-7)
            kind = kinds.SKY_MAP
            if number - cells < sites.aimed and lights.emitters.count * lights.emission > 0:
                kind = kinds.EMITTER
                found = kinds.resample_emitters(
                    geometry, materials, lights.emitters, 1, origin, normal, random, noise
                )
                found.light *= lights.emission
            else:
                found.direction = kinds.sky_map_direction(lights.sky, random, noise)
        density = _density(sites, normal, found.direction)
        if kind != kinds.EMITTER:
            found.light, found.density = sky_radiance(lights.sky, found.direction)
        offer = found.light * share * mis_weight(density, found.density)  # if nothing bounces
        if kind != kinds.ESCAPE:
            slant = ti.select(in_air, 1.0, ti.max(normal.dot(found.direction), 0.0) / PI)
            offer = found.light * slant * mis_weight(found.density, density) / sites.aimed
            offer /= ti.select(kind == kinds.SKY_MAP, ti.max(found.density, 1e-30), 1.0)

        heading = vec4(found.direction, as_float(int(noise) * DRAWS | (int(noise >> 16) & (DRAWS - 1))))
        paths.starts[i], directions[i] = ti.Vector([number, seed]), vec4(found.direction, share)
        paths.rays.origins[i] = vec4(origin, ti.select(kind == kinds.ESCAPE and step.goes_on, FAR, 0.0))
        paths.rays.directions[i], paths.weights[i] = heading, vec4(share, share, share, density)
        paths.widths[i] = 0.0
        keep_journey(paths, step, i, Journey(part=parts.FROM_LAMPS))
        for part in range(parts.PARTS):
            paths.light[part * step.count + i] = vec3(0.0)
        for slot in range(step.slots):
            place, is_used = slot * step.count + i, slot_kind(step, slot) == kind and offer.max() > 0
            paths.shadow_rays.origins[place] = vec4(origin, ti.select(is_used, found.distance, 0.0))
            paths.shadow_rays.directions[place], paths.offers[place] = heading, offer


@func
def _light_of(batch: Gathered, i: int) -> Vec3:
    light = vec3(0.0)
    for part in range(parts.PARTS):
        light += batch.light[part * batch.sites.count * batch.sites.paths + i]
    return light


@kernel
def add_means(batch: Gathered, weight: float, means: Array) -> None:
    """The sum of each site's paths, and the variance of its colours' sum, from neighbouring paths."""
    ti.loop_config(block_dim=32)
    for site in range(batch.sites.count):
        total, last = vec4(0.0), 0.0
        for number in range(batch.sites.paths):
            light = weight * _light_of(batch, site * batch.sites.paths + number)
            total += vec4(light, (number & 1) * (light.sum() - last) ** 2)
            last = light.sum()
        means[batch.sites.first + site] += total


@kernel
def add_harmonics(batch: Gathered, weight: float, harmonics: Array) -> None:
    ti.loop_config(block_dim=32)
    for site in range(batch.sites.count):
        total, even = ti.Matrix.zero(float, TERMS, 3), ti.Vector([0.0] * TERMS)
        for i in range(site * batch.sites.paths, (site + 1) * batch.sites.paths):
            terms = projection(batch.directions[i].xyz)
            total += terms.outer_product(_light_of(batch, i))
            even += terms * batch.directions[i][3]
        # What these directions would make of an even light is noise, and is taken out.
        mean = mean_of(total) / even[0]
        even[0] -= 1
        total -= even.outer_product(mean)
        for term in ti.static(range(TERMS)):
            colour = vec3(total[term, 0], total[term, 1], total[term, 2])
            harmonics[(batch.sites.first + site) * TERMS + term] += weight * colour


@kernel
def add_to_maps(batch: Gathered, sums: Array) -> None:
    """To each texel, radiance times solid angle, and that angle."""
    ti.loop_config(block_dim=1)
    for site in range(batch.sites.count):
        cells = batch.sites.side * batch.sites.side
        for number in range(batch.sites.paths):
            i, texel = site * batch.sites.paths + number, number
            if number >= cells:
                texel = nearest_texel(batch.directions[i].xyz, batch.sites.side)
            texel += (batch.sites.first + site) * cells
            sums[texel] = sums[texel] + vec4(_light_of(batch, i), batch.directions[i][3])
