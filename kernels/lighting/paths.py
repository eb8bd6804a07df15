"""The steps of a batch of light paths, one for each pixel of a band. Rays are traced between the steps.

A path starts at the GBuffer or at the camera. At each surface it leaves a shadow ray for each kind of
light and one ray from the BRDF; where both could find the same light, they are weighed against each other.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.rays import MISS, Hits, Rays
from kernels.core import brdf as reflection
from kernels.core.geometry import Geometry
from kernels.core.lanes import as_float, as_int
from kernels.core.levels import (
    DRAWS,
    FIRST_TRIANGLE,
    HIT_AS,
    NO_SHAPE,
    TRIANGLES,
    Levels,
    Residency,
    traced_shape,
)
from kernels.core.materials import Materials
from kernels.core.random import mix, sample_pair, unit
from kernels.core.surface import surface_at
from kernels.core.vectors import luminance, tangents
from kernels.core.view import View, pixel_direction
from kernels.launch import func, kernel
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.film import Film
from kernels.lighting.lamps import sample_lamp
from kernels.lighting.lights import Lights, LightSample, mis_weight, missed_radiance, sky_radiance
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import FAR, Static, Vec3, Wide, Word, ti, vec3, vec4

KIND_BITS = 3
_ROULETTE_FROM = 3  # the first bounce at which a dim path may be ended
_LEAST_SLANT = 0.25  # or rays would start far from a surface that is seen edge on


@dataclass
class Paths:
    """An element for each path. Shadow rays and `light` lie in planes as long as the band."""

    rays: Rays
    hits: Hits
    weights: Array  # the throughput, and the density of the last direction
    widths: Array  # of the ray, for texture filtering
    shadow_rays: Rays
    blocked: Array
    offers: Array  # what each shadow ray brings if it is not blocked
    light: Array  # by part
    albedos: Array  # the luminance of the visible surface's
    starts: Array  # the pixel and the seed, if the step is `listed`


@dataclass
class Step:
    first_pixel: int
    count: int
    seed: int
    sample: int  # as `reversed_index` gives it
    first_sample: int  # true if the film is to be overwritten
    depth: int  # of the surface at hand; 0 is the visible one
    slots: int  # shadow rays to leave there
    kinds: int  # KIND_BITS for each slot
    goes_on: int  # true if the BRDF's ray is to be traced to its hit
    listed: int = False  # true if the paths are those of `starts`, and not a run of pixels with a film
    lamp_slots: int = 0  # how many of the slots are for lamps


@dataclass
class Stage:
    """What paths are shaded with."""

    geometry: Geometry
    materials: Materials
    levels: Levels
    residency: Residency
    lights: Lights
    albedo_table: Array


@func
def slot_kind(step: Step, slot: int) -> int:
    return (step.kinds >> (KIND_BITS * slot)) & 7


@func
def _end_rays(paths: Paths, step: Step, i: int) -> None:
    paths.rays.origins[i] = vec4(0.0)
    for slot in range(step.slots):
        paths.shadow_rays.origins[slot * step.count + i] = vec4(0.0)


@func
def _pixel_and_key(paths: Paths, step: Step, i: int) -> tuple[int, Word]:
    pixel, seed = step.first_pixel + i, step.seed
    if step.listed:
        pixel, seed = paths.starts[i]
    return pixel, mix(seed, pixel)


@func
def _path_seed(key: Word, step: Step) -> int:
    return int(mix(key, ~step.sample)) & (DRAWS - 1)


@func
def _lift(stage: Stage, source: Wide, slant: float, depth: float) -> float:
    """How far towards the eye rays start, so as to be above the drawn level by its error.

    A coarse level may be drawn below the true surface, and a skip would not clear the neighbouring pieces.
    The line of sight is known to be free, so no wall is crossed.
    """
    error = stage.levels.errors[source[3]] * stage.levels.stretches[source[1]]
    return ti.min(error / ti.max(slant, _LEAST_SLANT), 0.5 * depth)


@func
def _other_level(stage: Stage, source: Wide, seed: int) -> Wide:
    """If rays meet another level of this instance than the one drawn: a skip, with the gap between them."""
    skip = ti.Vector([0, 0, 0, 0])
    placed, instance, traced, drawn = source
    if stage.residency.streamed:
        traced, placed = (
            traced_shape(stage.residency, instance, seed),
            stage.residency.traced[instance][HIT_AS],
        )
    if traced != drawn and traced != NO_SHAPE:
        levels = stage.levels
        gap = (levels.errors[drawn] + levels.errors[traced]) * levels.stretches[instance]
        first, count = levels.shapes[traced][FIRST_TRIANGLE], levels.shapes[traced][TRIANGLES]
        skip = ti.Vector([placed, first, first + count, as_int(gap)])
    return skip


@func
def _as_resident(stage: Stage, found: Static, seed: int) -> None:
    """An emitter that the BRDF's ray cannot hit as it is gives all its light through this sample."""
    if found.distance > stage.lights.ray_length:
        found.density = 0.0
    if stage.residency.streamed and found.slant > 0:
        traced = traced_shape(stage.residency, found.instance, seed)
        if traced != found.shape:
            found.density = 0.0
            if found.sealed:  # its own front would have been in the way
                found.light = vec3(0.0)
            if traced != NO_SHAPE:  # nor may its own stand-in shade it
                gap = 1.05 * stage.levels.errors[traced] * stage.levels.stretches[found.instance]
                found.distance = ti.max(found.distance - gap / found.slant, 1e-30)


@func
def _leave_ray(rays: Rays, place: int, start: Wide, heading: Wide, skip: Wide, rise: float) -> None:
    """Another level lies within its gap of the surface, so the ray ignores it until it is above that."""
    rays.origins[place], rays.directions[place] = start, heading
    if rays.has_skips:
        skip[3] = as_int(ti.min(1.05 * as_float(skip[3]) / ti.max(rise, 1e-6), FAR))
        rays.skips[place] = skip


@func
def _scatter(
    stage: Stage, paths: Paths, step: Step, i: int, s: Wide, arriving: Vec3, weight: Vec3, skip: Wide
) -> Vec3:
    """Leave this surface's rays. Gives its albedo."""
    _, key = _pixel_and_key(paths, step, i)
    seed, lights, lamp_ray = _path_seed(key, step), stage.lights, 0
    x, y = tangents(s.normal)
    brdf = reflection.make_brdf(
        stage.albedo_table, s, -vec3(arriving.dot(x), arriving.dot(y), arriving.dot(s.normal))
    )
    for slot in range(step.slots + step.goes_on):
        kind = ti.select(slot < step.slots, slot_kind(step, slot), kinds.ESCAPE)
        dimension = 8 * step.depth + kind
        noise = mix(key + dimension, step.sample)
        found = LightSample(lights.sun, FAR, vec3(lights.sun_irradiance), 0.0)
        if kind != kinds.SUN:
            found.distance = lights.ray_length
            random = sample_pair(key, dimension, step.sample)
            if kind == kinds.ESCAPE:
                local = reflection.sample(brdf, random)
                found.direction = local[0] * x + local[1] * y + local[2] * s.normal
            elif kind == kinds.EMITTER:
                found = kinds.sample_emitter(
                    stage.geometry, stage.materials, lights.emitters, s.origin, random, noise
                )
                found.light *= lights.emission
                _as_resident(stage, found, seed)
            elif kind == kinds.SKY_MAP:
                found.direction = kinds.sky_map_direction(lights.sky, random, noise)
            else:
                found.direction, found.distance, found.light = sample_lamp(
                    lights.lamps, lamp_ray, step.lamp_slots, s.origin, s.face, random
                )
                lamp_ray += 1
        to = found.direction
        value, density = reflection.evaluate(brdf, vec3(to.dot(x), to.dot(y), to.dot(s.normal)))
        value *= weight
        if density > 0 and to.dot(s.face) > 0:  # a bent normal must not let light through its surface
            start, heading = vec4(s.origin, found.distance), vec4(to, as_float(int(noise) * DRAWS | seed))
            if slot == step.slots:
                value /= density
                chance = ti.select(
                    step.depth >= _ROULETTE_FROM, ti.min(value.max() * 4, 1.0), value.max() > 0
                )
                if unit(noise) < chance:
                    _leave_ray(paths.rays, i, start, heading, skip, to.dot(s.face))
                    paths.weights[i] = vec4(value / chance, density)
            else:
                if kind == kinds.SKY_MAP or kind == kinds.ESCAPE:
                    found.light, found.density = missed_radiance(lights, to, False)
                    if kind == kinds.ESCAPE:
                        found.density, density = density, found.density
                    found.light *= ti.select(found.density > 0, 1 / ti.max(found.density, 1e-30), 0.0)
                value *= found.light * ti.select(found.density > 0, mis_weight(found.density, density), 1.0)
                if value.max() > 0:
                    place = slot * step.count + i
                    _leave_ray(paths.shadow_rays, place, start, heading, skip, to.dot(s.face))
                    paths.offers[place] = value
    return brdf.albedo


@func
def _begin(paths: Paths, step: Step, film: Film, i: int) -> None:
    for part in ti.static(range(parts.PARTS)):
        paths.light[part * step.count + i] = vec3(0.0)
    paths.albedos[i] = 0.0
    if step.first_sample:
        film.cover[step.first_pixel + i] = 0.0
        for guide in ti.static(range(parts.GUIDES)):
            film.guides[guide * film.pixels + step.first_pixel + i] = vec3(0.0)


@func
def _note_guides(paths: Paths, step: Step, film: Film, view: View, i: int, s: Wide, albedo: Vec3) -> None:
    pixel = step.first_pixel + i
    paths.albedos[i] = luminance(albedo)
    film.cover[pixel] = film.cover[pixel] + 1
    guides = (albedo, s.normal, s.face, s.origin - view.projection.eye)
    for guide in ti.static(range(parts.GUIDES)):
        film.guides[guide * film.pixels + pixel] = film.guides[guide * film.pixels + pixel] + guides[guide]


@func
def _add_light(paths: Paths, step: Step, i: int, part: int, light: Vec3) -> None:
    paths.light[part * step.count + i] = paths.light[part * step.count + i] + light


@kernel
def start_at_gbuffer(
    stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, step: Step, film: Film
) -> None:
    for i in range(step.count):
        pixel, key = _pixel_and_key(paths, step, i)
        _begin(paths, step, film, i)
        _end_rays(paths, step, i)
        direction, seen = pixel_direction(view, pixel).normalized(), vec3(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            s = read_surface(gbuffer, pixel)
            depth = (s.origin - view.projection.eye).norm()
            seen, paths.widths[i] = s.emission * stage.lights.emission, depth * view.footprint
            skip, lifted = ti.Vector([0, 0, 0, 0]), s
            if paths.rays.has_skips:
                lift = _lift(stage, gbuffer.sources[pixel], ti.abs(direction.dot(s.face)), depth)
                skip = _other_level(stage, gbuffer.sources[pixel], _path_seed(key, step))
                lifted.origin -= lift * direction
            albedo = _scatter(stage, paths, step, i, lifted, direction, vec3(1.0), skip)
            if not step.listed:
                _note_guides(paths, step, film, view, i, s, albedo)
        else:
            seen, _ = sky_radiance(stage.lights.sky, direction)
        paths.light[parts.SEEN * step.count + i] = seen


@kernel
def start_at_camera(view: View, paths: Paths, step: Step, film: Film) -> None:
    """Unlike the rasteriser's samples, each pixel's has a jitter of its own."""
    for i in range(step.count):
        _begin(paths, step, film, i)
        key = mix(step.seed, step.first_pixel + i)
        jitter = sample_pair(key, -1, step.sample) - 0.5
        direction = (
            pixel_direction(view, step.first_pixel + i) + jitter[0] * view.step_x + jitter[1] * view.step_y
        )
        paths.rays.origins[i] = vec4(view.projection.eye + view.near * direction, FAR)
        paths.rays.directions[i] = vec4(direction.normalized(), as_float(mix(key, step.sample)))
        paths.weights[i], paths.widths[i] = vec4(1.0, 1.0, 1.0, FAR), 0.0


@kernel
def continue_from_hits(stage: Stage, view: View, paths: Paths, step: Step, film: Film) -> None:
    for i in range(step.count):
        alive = paths.rays.origins[i][3] > 0
        _end_rays(paths, step, i)
        if alive:
            direction, weight, hit = paths.rays.directions[i].xyz, paths.weights[i], paths.hits.places[i]
            light, other, part = vec3(0.0), 0.0, parts.FROM_SKY
            if as_int(hit[3]) == MISS:
                light, other = missed_radiance(stage.lights, direction, step.depth == 0)
            else:
                corners, width = (
                    stage.geometry.triangles[as_int(hit[3])],
                    paths.widths[i] + hit[0] * view.footprint,
                )
                instance = paths.hits.instances[i]
                s = surface_at(
                    stage.geometry, stage.materials, instance, corners, hit[1], hit[2], direction, width
                )
                light, part, paths.widths[i] = s.emission * stage.lights.emission, parts.FROM_LAMPS, width
                other = kinds.emitter_density(
                    stage.lights.emitters, corners[3], hit[0], -direction.dot(s.face)
                )
                if as_int(hit[3]) >= stage.levels.full_triangles:  # see `_as_resident`
                    light = vec3(0.0)
                if step.slots + step.goes_on > 0 or step.depth == 0:
                    albedo = _scatter(
                        stage, paths, step, i, s, direction, weight.xyz, ti.Vector([0, 0, 0, 0])
                    )
                    if step.depth == 0:
                        _note_guides(paths, step, film, view, i, s, albedo)
            if light.max() > 0:
                part = ti.select(step.depth == 0, parts.SEEN, ti.select(step.depth == 1, part, parts.BOUNCED))
                _add_light(paths, step, i, part, weight.xyz * light * mis_weight(weight[3], other))


@kernel
def take_offers(paths: Paths, step: Step) -> None:
    """Add the light of the shadow rays that got through."""
    for i in range(step.count):
        for slot in range(step.slots):
            place = slot * step.count + i
            if not paths.blocked[place]:
                kind, part = slot_kind(step, slot), parts.BOUNCED
                if step.depth == 0:
                    from_lamps = kind == kinds.EMITTER or kind == kinds.LAMP
                    part = ti.select(
                        kind == kinds.SUN,
                        parts.FROM_SUN,
                        ti.select(from_lamps, parts.FROM_LAMPS, parts.FROM_SKY),
                    )
                _add_light(paths, step, i, part, paths.offers[place])


@kernel
def find_live(paths: Paths, count: int, found: Array) -> None:
    found[0] = 0
    for i in range(count):
        if paths.rays.origins[i][3] > 0:
            found[0] = 1


@kernel
def expose(paths: Paths, step: Step, film: Film) -> None:
    """Add the finished paths to the film."""
    for i in range(step.count):
        pixel = step.first_pixel + i
        light = [paths.light[part * step.count + i] for part in ti.static(range(parts.PARTS))]
        lamps, ambient = light[parts.FROM_LAMPS], light[parts.FROM_SKY] + light[parts.BOUNCED]
        scale = 1 / ti.max(paths.albedos[i], parts.ALBEDO_FLOOR)
        a, b = luminance(lamps) * scale, luminance(ambient) * scale
        moments = vec4(a, a * a, b, b * b)
        if not step.first_sample:
            moments += film.moments[pixel]
            for part in ti.static(range(parts.PARTS)):
                light[part] += film.light[part * film.pixels + pixel]
        film.moments[pixel] = moments
        for part in ti.static(range(parts.PARTS)):
            film.light[part * film.pixels + pixel] = light[part]
