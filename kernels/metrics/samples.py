"""The light of one frame under each of several seeds. A path's number is `seed * pixels + pixel`."""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.vectors import luminance
from kernels.launch import func, kernel
from kernels.lighting import film as parts
from kernels.lighting.batch import Paths, Step
from kernels.lighting.film import Film
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3, vec4

SUN, LAMPS, AMBIENT = 0, 3, 6  # where each colour starts in a path's light


@dataclass
class Samples:
    """Where a path is not `traced`, its light is the reference's; in the reference, it shows the sky."""

    pixels: int
    seeds: int
    traced: Array
    light: Array  # the mean over its samples

    @classmethod
    def of_size(cls, pixels: int, seeds: int) -> "Samples":
        return cls(pixels, seeds, Array(pixels * seeds, np.int32), Array.in_planes(pixels * seeds, width=9))


@func
def luminances(light: Wide) -> Vec2:
    """Of a path's light: that from the sky and all bounces, and that straight from the sun and lamps."""
    return vec2(luminance(light, AMBIENT), luminance(light, SUN) + luminance(light, LAMPS))


@func
def ambient_light(paths: Paths, step: Step, i: int) -> Vec3:
    return paths.light[parts.FROM_SKY * step.count + i] + paths.light[parts.BOUNCED * step.count + i]


@kernel
def list_starts(numbers: Array, seeds: Array, pixels: int, paths: Paths, step: Step) -> None:
    for i in range(step.count):
        number = numbers[step.first_pixel + i]
        paths.starts[i] = ti.Vector([number % pixels, seeds[number // pixels]])


@kernel
def keep_light(numbers: Array, paths: Paths, step: Step, weight: float, adds: int, samples: Samples) -> None:
    for i in range(step.count):
        number, light = numbers[step.first_pixel + i], ti.Vector([0.0] * 9)
        light[SUN : SUN + 3] = weight * paths.light[parts.FROM_SUN * step.count + i]
        light[LAMPS : LAMPS + 3] = weight * paths.light[parts.FROM_LAMPS * step.count + i]
        light[AMBIENT : AMBIENT + 3] = weight * ambient_light(paths, step, i)
        if adds:
            light += samples.light[number]
        samples.light[number] = light


@kernel
def develop(reference: Samples, samples: Samples, first: Film, film: Film) -> None:
    """A film with a sample for each seed. `first`, of one sample, gives what no residency changes."""
    for pixel in range(film.pixels):
        total, moments = ti.Vector([0.0] * 9), vec4(0.0)
        albedo = first.guides[parts.ALBEDO * film.pixels + pixel]
        scale = 1 / ti.max(luminance(albedo), parts.ALBEDO_FLOOR)
        for seed in range(ti.select(reference.traced[pixel], samples.seeds, 0)):
            number = seed * film.pixels + pixel
            light = reference.light[number]
            if samples.traced[number]:
                light = samples.light[number]
            total += light
            a, b = luminance(light, LAMPS) * scale, luminance(light, AMBIENT) * scale
            moments += vec4(a, a * a, b, b * b)
        seen = parts.SEEN * film.pixels + pixel
        film.light[seen] = samples.seeds * first.light[seen]
        film.light[parts.FROM_SUN * film.pixels + pixel] = total[SUN : SUN + 3]
        film.light[parts.FROM_LAMPS * film.pixels + pixel] = total[LAMPS : LAMPS + 3]
        film.light[parts.FROM_SKY * film.pixels + pixel] = vec3(0.0)
        film.light[parts.BOUNCED * film.pixels + pixel] = total[AMBIENT : AMBIENT + 3]
        film.moments[pixel], film.cover[pixel] = moments, samples.seeds * first.cover[pixel]
        for guide in ti.static(range(parts.GUIDES)):
            place = guide * film.pixels + pixel
            film.guides[place] = samples.seeds * first.guides[place]
