"""The rays that leave a surface: a shadow ray for each kind of light, and one from the BRDF.

Where both could find the same light, they are weighed against each other. The BRDF's opaque and glass parts
are each weighed by themselves, since only the first uses up a bounce.
"""

from kernels.core import brdf as reflection
from kernels.core import glass as glazing
from kernels.core.glass import FROSTED, Glass, glass_share
from kernels.core.lanes import as_float
from kernels.core.levels import DRAWS
from kernels.core.random import mix, sample_pair, unit
from kernels.core.surface import is_sharp
from kernels.core.vectors import luminance, tangents, unit_or
from kernels.launch import func
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.batch import (
    MAX_PASSES,
    Paths,
    Stage,
    Step,
    keep_journey,
    path_seed,
    pixel_and_key,
    slot_kind,
)
from kernels.lighting.lamps import sample_lamp
from kernels.lighting.lights import LightSample, mis_weight, missed_radiance
from kernels.lighting.stand_ins import as_resident, leave_ray
from kernels.runtime import FAR, Vec3, Vec4, Wide, ti, vec3, vec4

_ROULETTE_FROM = 3  # the first bounce at which a dim path may be ended
_CHOICES = 7  # the dimension, beside the kinds of light, that chooses among the BRDF's parts
_LEAST_REFLECTED = 0.25  # of the samples of visible glass, so that a faint reflection is not mere specks


@func
def scatter(
    stage: Stage,
    paths: Paths,
    step: Step,
    i: int,
    s: Wide,
    behind: Vec3,
    arriving: Vec3,
    carried: Vec4,
    journey: Wide,
    skip: Wide,
    candidates: int = 1,
) -> Vec3:
    """Leave this surface's rays, from `behind` if they pass through. Gives its albedo.

    `carried` is the arriving ray's element of `Paths.weights`, and `journey.straight` includes that ray.
    The ray to an emitter is resampled from so many `candidates`.
    """
    _, key = pixel_and_key(paths, step, i)
    seed, lights, lamp_ray = path_seed(key, step), stage.lights, 0
    x, y = tangents(s.normal)
    view = -vec3(arriving.dot(x), arriving.dot(y), arriving.dot(s.normal))
    brdf = reflection.make_brdf(stage.albedo_table, s, view)
    bounce, share = step.depth - journey.passes, glass_share(s) if ti.static(stage.has_glass) else 0.0
    is_free = journey.passes < MAX_PASSES
    # The chances that the BRDF's ray is from the opaque part, and from the glass.
    opaque, glassy, glass, frosted = ti.select(bounce <= step.bounces, 1.0, 0.0), 0.0, Glass(), False
    if ti.static(stage.has_glass):
        if share > 0 and (is_free or opaque > 0):
            least = ti.select(step.depth, 0.0, _LEAST_REFLECTED)
            glass = glazing.make_glass(stage.albedo_table, s, view, least)
            glassy, frosted = share / (share + opaque * luminance(brdf.albedo)), s.roughness > FROSTED
            opaque *= 1 - glassy
    # Clear glass looks for lights only for the highlights that are seen: their caustics would be fireflies.
    glints = glassy > 0 and (frosted or bounce == 0)
    if bounce > ti.select(share > 0.5, 1, 0):
        journey.part = parts.BOUNCED
    elif frosted:
        journey.part = ti.max(journey.part, parts.FROM_SKY)

    for slot in range(ti.select(opaque > 0 or glints, 0, step.slots), step.slots + step.goes_on):
        kind = ti.select(slot < step.slots, slot_kind(step, slot), kinds.ESCAPE)
        dimension = 8 * step.depth + kind
        noise = mix(key + dimension, step.sample)
        found = LightSample(lights.sun, FAR, vec3(lights.sun_irradiance), 0.0)
        by_glass, through, chance_through = False, 0, 1.0
        if kind != kinds.SUN:
            found.distance = lights.ray_length
            random, side = sample_pair(key, dimension, step.sample), s.face * ti.select(frosted, 0.0, 1.0)
            if kind == kinds.ESCAPE:
                local = reflection.sample(brdf, random)
                if ti.static(stage.has_glass):
                    if glassy > 0:
                        choices = sample_pair(key, 8 * step.depth + _CHOICES, step.sample)
                        by_glass = choices[1] >= opaque
                        if by_glass:
                            local, through, chance_through = glazing.sample(glass, random, choices[0])
                found.direction = local[0] * x + local[1] * y + local[2] * s.normal
            elif kind == kinds.EMITTER:
                found = kinds.resample_emitters(
                    stage.geometry,
                    stage.materials,
                    lights.emitters,
                    candidates,
                    s.origin,
                    side,
                    random,
                    noise,
                )
                found.light *= lights.emission
                as_resident(stage, found, seed)
            elif kind == kinds.SKY_MAP:
                found.direction = kinds.sky_map_direction(lights.sky, random, noise)
            else:
                found.direction, found.distance, found.light = sample_lamp(
                    lights.lamps, lamp_ray, step.lamp_slots, s.origin, side, random
                )
                lamp_ray += 1
        to, is_last = found.direction, slot == step.slots
        local, rise = vec3(to.dot(x), to.dot(y), to.dot(s.normal)), to.dot(s.face)
        value, density, glass_value, glass_density = vec3(0.0), 0.0, vec3(0.0), 0.0
        if rise > 0 and opaque > 0:  # a bent normal must not let light through its surface
            value, density = reflection.evaluate(brdf, local)
            density *= opaque
        if ti.static(stage.has_glass):
            if ti.select(is_last, by_glass, glints and (frosted or rise > 0)) and rise * local[2] > 0:
                glass_value, glass_density = glazing.evaluate(glass, local)
                glass_density *= glassy
        start, tag = vec4(ti.select(rise > 0, s.origin, behind), found.distance), int(noise) * DRAWS | seed

        if is_last:
            rivalled, straight = density, 0.0
            if by_glass:
                value, density = glass_value, ti.select((rise < 0) == (through != 0), glass_density, 0.0)
                rivalled = ti.select(frosted or (glints and not through), density, FAR)
                # Shadow rays cross a clear sheet, so a ray that is weighed against them must do the same.
                if through and not (frosted or s.solid) and carried[3] < FAR:
                    to, rise, rivalled, straight = (
                        arriving,
                        arriving.dot(s.face),
                        carried[3],
                        journey.straight,
                    )
                    value, density = glazing.transmittance(s, to), glassy * chance_through
                    start = vec4(behind, ti.max(lights.ray_length - straight, 1e-30))
                journey.passes += ti.select(is_free, 1, 0)
            if density > 0:
                value = value * carried.xyz / density
                chance = ti.select(bounce >= _ROULETTE_FROM, ti.min(value.max() * 4, 1.0), value.max() > 0)
                if unit(noise) < chance:
                    leave_ray(paths.rays, i, start, vec4(to, as_float(tag)), skip, ti.abs(rise))
                    paths.weights[i] = vec4(value / chance, rivalled)
            journey.straight, journey.in_view = straight, journey.in_view and (by_glass or is_sharp(s))
        elif density + glass_density > 0:
            if kind == kinds.SKY_MAP or kind == kinds.ESCAPE:
                found.light, found.density = missed_radiance(lights, to, False)
                if kind == kinds.ESCAPE:
                    found.density, density = density, found.density
                found.light *= ti.select(found.density > 0, 1 / ti.max(found.density, 1e-30), 0.0)
            if found.density > 0:
                value *= mis_weight(found.density, density)
                glass_value *= mis_weight(found.density, glass_density)
            value = (value + glass_value) * carried.xyz * found.light
            if value.max() > 0:
                place = slot * step.count + i
                if (
                    ti.static(stage.has_glass) and rise < 0 and start[3] < lights.ray_length
                ):  # it was aimed from the near side
                    reach = s.origin - behind + start[3] * to
                    start[3], to = ti.max(reach.norm(), 1e-30), unit_or(reach, to)
                leave_ray(paths.shadow_rays, place, start, vec4(to, as_float(tag)), skip, ti.abs(rise))
                paths.offers[place] = value
    keep_journey(paths, step, i, journey)
    return brdf.albedo + share * s.albedo
