"""Temporal anti-aliasing, which also upscales: jittered samples are gathered in a history of full size."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, bicubic, bicubic_within, place_in, place_of
from kernels.launch import func, kernel, long_kernel
from kernels.raster.packing import unpack_depth, unpack_mask, unpack_motion
from kernels.runtime import FAR, Wide, ti, vec2, vec3

_SIGMA = 0.33  # of a sample's weight, in the picture's pixels: about as sharp as a pixel's box
_FULL = 2 * 3.14159265 * _SIGMA**2  # the weight that a pixel gets from a frame of its own size
_LOCK = 5  # frames for which a pixel that has shown something thin trusts its history
NOTES = 5


@dataclass
class History:
    colour: Buffer
    notes: (
        Array  # for each pixel: the frames' worth that it holds, the nearest depth, its lock and its motion
    )


@dataclass
class Samples:
    light: Buffer
    words: Array  # the GBuffer's
    jitter_x: float
    jitter_y: float


@func
def depth_or_far(words: Wide) -> float:
    return ti.select(unpack_mask(words), unpack_depth(words), FAR)


@kernel
def enlarge(source: Buffer, jitter_x: float, jitter_y: float, result: Buffer) -> None:
    for pixel in range(result.width * result.height):
        result.pixels[pixel] = bicubic_within(
            source, place_in(source, result, pixel) - vec2(jitter_x, jitter_y)
        )


@func
def _place(light: Buffer, x: int, y: int) -> int:
    return ti.min(ti.max(y, 0), light.height - 1) * light.width + ti.min(ti.max(x, 0), light.width - 1)


@func
def _is_thin(samples: Samples, x: int, y: int) -> int:
    """Whether a sample is nearer than both its neighbours in a row or a column."""
    here, west, east, north, south = [
        depth_or_far(samples.words[_place(samples.light, x + dx, y + dy)])
        for dx, dy in ti.static(((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)))
    ]
    return 1.001 * here < ti.max(ti.min(west, east), ti.min(north, south))


@long_kernel
def resolve(samples: Samples, past: History, frames: float, keeps_all: int, now: History) -> None:
    """With `keeps_all`, the past is of this same instant. An empty past has no width."""
    for pixel in range(now.colour.width * now.colour.height):
        light, size = samples.light, vec2(now.colour.width, now.colour.height)
        scale = size / vec2(light.width, light.height)
        at = place_in(light, now.colour, pixel) - vec2(samples.jitter_x, samples.jitter_y)
        centre = ti.floor(at + 0.5, int)
        total, weight, soft = vec3(0.0), 0.0, vec3(0.0)
        low, high, mean, squares = vec3(FAR), vec3(-FAR), vec3(0.0), vec3(0.0)
        depth, nearest = 2 * FAR, 0
        for k in range(9):
            x, y = centre[0] + k % 3 - 1, centre[1] + k // 3 - 1
            place, apart = _place(light, x, y), vec2(x, y) - at
            colour, tent = light.pixels[place], ti.max(1 - ti.abs(apart), 0.0)
            # Close to a Gaussian, and much quicker on a CPU.
            share = ti.max(1 - (apart * scale).norm_sqr() / (10 * _SIGMA**2), 0.0) ** 4 / _FULL
            total, weight, soft = total + share * colour, weight + share, soft + tent[0] * tent[1] * colour
            low, high = ti.min(low, colour), ti.max(high, colour)
            mean, squares = mean + colour / 9, squares + colour * colour / 9
            there = depth_or_far(samples.words[place])
            if there < depth:  # an edge moves with what is in front
                depth, nearest = there, place
        motion = ti.select(keeps_all, 0.0, 1.0) * unpack_motion(samples.words[nearest]) * scale
        before, held, old, lock = place_of(now.colour, pixel) + motion, 0.0, vec3(0.0), 0.0
        if past.colour.width > 0 and (before > -0.5).all() and (before < size - 0.5).all():
            notes = past.notes[int(before[1] + 0.5) * now.colour.width + int(before[0] + 0.5)]
            held, old = notes[0], ti.max(bicubic(past.colour, before), 0.0)
            if not keeps_all:
                # Each resampling blurs, and so a moving pixel keeps less, and keeps it on a shorter lead.
                moving = ti.min(4 * motion.norm(), 1.0)
                moves_alike = (vec2(notes[3], notes[4]) - motion).norm() < 0.5
                reach = (3 - 1.75 * moving) * ti.sqrt(ti.max(squares - mean * mean, 0.0))
                if moves_alike and notes[2] > 0:  # the samples may just have missed something thin
                    lock = notes[2] - 1
                else:
                    old = ti.min(ti.max(old, low, mean - reach), high, mean + reach)
                held = ti.min(held, (frames - 1) * (1 - 0.75 * moving) / (scale[0] * scale[1]))
                if notes[1] < 0.9 * depth and not moves_alike:  # something in front has moved away
                    held = 0.0
        if _is_thin(samples, centre[0], centre[1]):
            lock = _LOCK
        guess = 0.02 * ti.max(1 - 4 * held, 1e-3)  # for a pixel that no sample has come near yet
        now.colour.pixels[pixel] = (held * old + total + guess * soft) / (held + weight + guess)
        now.notes[pixel] = ti.Vector([held + weight + guess, depth, lock, motion[0], motion[1]])
