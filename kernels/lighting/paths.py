"""The steps of a batch of light paths, which start at the GBuffer or the camera. Rays are traced between."""

from kernels.arrays import Array
from kernels.bvh.rays import MISS
from kernels.core.lanes import as_float, as_int
from kernels.core.random import mix, sample_pair
from kernels.core.surface import far_side, is_sharp, surface_at
from kernels.core.vectors import luminance
from kernels.core.view import View, pixel_direction
from kernels.launch import func, kernel, long_kernel
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.batch import Paths, Stage, Step, journey_of, offer_part, path_seed, pixel_and_key
from kernels.lighting.film import Film
from kernels.lighting.guides import note_guides
from kernels.lighting.lights import mis_weight, missed_radiance, shown_emission, sky_radiance
from kernels.lighting.scatter import scatter
from kernels.lighting.stand_ins import lift, other_level
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import FAR, Vec3, Wide, device, ti, vec3, vec4


@func
def _end_rays(paths: Paths, step: Step, i: int) -> None:
    paths.rays.origins[i] = vec4(0.0)
    for slot in range(step.slots):
        paths.shadow_rays.origins[slot * step.count + i] = vec4(0.0)


@func
def _begin(paths: Paths, step: Step, film: Film, i: int) -> None:
    for part in ti.static(range(parts.PARTS)):
        paths.light[part * step.count + i] = vec3(0.0)
    paths.albedos[i] = 0.0
    if step.first_sample and film.is_guided:
        film.cover[step.first_pixel + i] = 0.0
        for guide in ti.static(range(parts.GUIDES)):
            film.guides[guide * film.pixels + step.first_pixel + i] = vec3(0.0)


@func
def _add_light(paths: Paths, step: Step, i: int, part: int, light: Vec3) -> None:
    paths.light[part * step.count + i] = paths.light[part * step.count + i] + light


@func
def leaving(
    stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, pixel: int, s: Wide, arriving: Vec3, seed: int
) -> tuple[Vec3, Wide]:
    """Where rays start from a pixel's surface, and what they skip."""
    origin, skip = s.origin, ti.Vector([0, 0, 0, 0])
    if paths.rays.has_skips:
        source, depth = gbuffer.sources[pixel], (s.origin - view.projection.eye).norm()
        origin -= lift(stage, source, ti.abs(arriving.dot(s.face)), depth) * arriving
        skip = other_level(stage, source, seed)
    return origin, skip


@long_kernel
def start_at_gbuffer(
    stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, step: Step, film: Film
) -> None:
    for i in range(step.count):
        pixel, key = pixel_and_key(paths, step, i)
        _begin(paths, step, film, i)
        _end_rays(paths, step, i)
        direction, seen = pixel_direction(view, pixel).normalized(), vec3(0.0)
        if unpack_mask(gbuffer.words[pixel]):
            s = read_surface(gbuffer, pixel)
            depth = (s.origin - view.projection.eye).norm()
            seen, paths.widths[i] = shown_emission(stage.lights, s), depth * view.footprint
            lifted = s
            lifted.origin, skip = leaving(
                stage, view, gbuffer, paths, pixel, s, direction, path_seed(key, step)
            )
            carried, journey = vec4(1.0, 1.0, 1.0, FAR), journey_of(paths, step, i, -1)
            albedo = scatter(
                stage,
                paths,
                step,
                i,
                lifted,
                far_side(s),
                direction,
                carried,
                journey,
                skip,
                ti.static(stage.candidates),
            )
            if (
                film.is_guided and not step.listed and not (step.has_journeys and is_sharp(s))
            ):  # see `follow_view`
                note_guides(paths, step, film, view, i, s, albedo)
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


@long_kernel
def continue_from_hits(stage: Stage, view: View, paths: Paths, step: Step, film: Film) -> None:
    # Taichi makes two blocks fit a GPU's core, so 192 threads hold this to 168 registers. Glass needs more.
    ti.loop_config(block_dim=ti.static(device.pick(cpu=256, gpu=128 if stage.has_glass else 192)))
    for i in range(step.count):
        alive = paths.rays.origins[i][3] > 0
        _end_rays(paths, step, i)
        if alive:
            direction, weight, hit = paths.rays.directions[i].xyz, paths.weights[i], paths.hits.places[i]
            light, other, part = vec3(0.0), 0.0, parts.FROM_SKY
            journey = journey_of(paths, step, i, step.depth - 1)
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
                light, part, paths.widths[i] = shown_emission(stage.lights, s), parts.FROM_LAMPS, width
                journey.straight += hit[0]
                other = kinds.emitter_density(
                    stage.lights.emitters, corners[3], journey.straight, -direction.dot(s.face)
                )
                if journey.part != parts.FROM_LAMPS or (
                    weight[3] >= FAR and not journey.in_view
                ):  # a caustic
                    part = parts.FROM_SKY
                if s.unlit:  # it is to be seen, and lights nothing
                    light, other = light * journey.in_view, 0.0
                elif as_int(hit[3]) >= stage.levels.full_triangles and weight[3] < FAR:  # see `as_resident`
                    light = vec3(0.0)
                if step.slots + step.goes_on > 0 or step.depth == 0:
                    skip = ti.Vector([0, 0, 0, 0])
                    albedo = scatter(stage, paths, step, i, s, far_side(s), direction, weight, journey, skip)
                    if step.depth == 0 and film.is_guided:
                        note_guides(paths, step, film, view, i, s, albedo)
            if light.max() > 0:
                is_direct = step.depth - journey.passes <= 1
                part = ti.select(step.depth == 0, parts.SEEN, ti.select(is_direct, part, parts.BOUNCED))
                _add_light(paths, step, i, part, weight.xyz * light * mis_weight(weight[3], other))


@kernel
def take_offers(paths: Paths, step: Step) -> None:
    """Add the light of the shadow rays that got through."""
    for i in range(step.count):
        for slot in range(step.slots):
            place = slot * step.count + i
            if not paths.blocked[place]:
                _add_light(paths, step, i, offer_part(paths, step, i, slot), paths.offers[place])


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
        if film.is_guided:
            lamps, ambient = light[parts.FROM_LAMPS], light[parts.FROM_SKY] + light[parts.BOUNCED]
            scale = 1 / ti.max(paths.albedos[i], parts.ALBEDO_FLOOR)
            a, b = luminance(lamps) * scale, luminance(ambient) * scale
            moments = vec4(a, a * a, b, b * b)
            if not step.first_sample:
                moments += film.moments[pixel]
            film.moments[pixel] = moments
        if not step.first_sample:
            for part in ti.static(range(parts.PARTS)):
                light[part] += film.light[part * film.pixels + pixel]
        for part in ti.static(range(parts.PARTS)):
            film.light[part * film.pixels + pixel] = light[part]
