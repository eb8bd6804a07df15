"""Passes that move a picture's pixels.

A distortion buffer is a plain `Buffer` of two channels: how far to the right and down each pixel looks, in
that buffer's own pixels.
"""

from kernels.core.buffers import Buffer, no_buffer
from kernels.post.motion_blur import Streaks, smear
from kernels.post.offsets import add_drops, add_heat
from kernels.post.warp import bend, displace, split_colours
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.passes.display.kept import recent, words_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_PERIOD = 3600  # seconds, after which patterns start again, so that float32 holds the time


@frame_pass
def motion_blur(shot: Shot, light: Buffer, gbuffer: GBuffer, *, shutter: float = 0.5) -> Buffer:
    """Streaks as long as the motion while the shutter is open, which is that share of a frame.

    They end at a sixteenth of the picture's height, or 16 pixels if that is more.
    """
    size, words = (checked_buffer(light, "the light to blur", 3).width, light.height), words_of(gbuffer)
    shutter = checks.number(shutter, "the shutter", 0, 4)
    if shutter == 0 or shot.number == 0:
        return light
    result = light.blank()
    smear(light, words, shutter, recent(shot, "streaks", size, lambda: Streaks.of_size(*size)), result.pixels)
    return result


def _before_and_after(shot: Shot, offsets: Buffer | None) -> tuple[Buffer, Buffer]:
    if offsets is None:
        return no_buffer(2), Buffer.of_size(*shot.size, 2)
    return checked_buffer(offsets, "the distortion buffer", 2), offsets.blank()


@frame_pass
def drops(shot: Shot, offsets: Buffer | None = None, *, amount: float = 0.3, size: float = 0.08) -> Buffer:
    """A distortion buffer of drops on the lens, added to any `offsets`. They land, creep and dry with time.

    `amount` is from 0 to 1, and `size` the largest drops' width, in picture heights.
    """
    before, after = _before_and_after(shot, offsets)
    amount, size = (
        checks.number(amount, "the amount of drops", 0, 1),
        checks.number(size, "their size", 1e-3, 1),
    )
    add_drops(before, shot.settings.seed % 2**31, shot.time % _PERIOD, amount, 2 * size * after.height, after)
    return after


@frame_pass
def heat(
    shot: Shot, offsets: Buffer | None = None, *, mask: Buffer | None = None, strength: float = 0.003
) -> Buffer:
    """A distortion buffer of rising hot air, added to any `offsets`. It reaches `strength` picture heights.

    A `mask` of one channel and any size multiplies it.
    """
    before, after = _before_and_after(shot, offsets)
    mask = no_buffer(1) if mask is None else checked_buffer(mask, "the heat's mask", 1)
    reach = checks.number(strength, "the heat's strength", 0, 1) * after.height
    add_heat(before, mask, shot.settings.seed % 2**31, shot.time % _PERIOD, reach, after)
    return after


@frame_pass
def distort(shot: Shot, picture: Buffer, offsets: Buffer, *, strength: float = 1.0) -> Buffer:
    """Each pixel shows what lies at its offset times `strength`. The offsets may be of another size."""
    checked_buffer(picture, "the picture to distort", 3)
    checked_buffer(offsets, "the distortion buffer", 2)
    strength = checks.number(strength, "the distortion's strength", -1e3, 1e3)
    if strength == 0 or offsets.pixels.length == 0:
        return picture
    result = picture.blank()
    displace(picture, offsets, strength, result.pixels)
    return result


@frame_pass
def lens_distortion(shot: Shot, picture: Buffer, *, strength: float = 0.04) -> Buffer:
    """A barrel, or below 0 a pincushion: a pixel at r, 1 in a corner, shows r (1 + strength r²).

    A barrel is then enlarged by 1 + strength, to fill the corners.
    """
    checked_buffer(picture, "the picture to distort", 3)
    strength = checks.number(strength, "the lens distortion's strength", -0.3, 1)
    if strength == 0:
        return picture
    result = picture.blank()
    bend(picture, strength, result.pixels)
    return result


@frame_pass
def aberration(shot: Shot, picture: Buffer, *, strength: float = 0.0015) -> Buffer:
    """Moves red outwards and blue inwards, by `strength` r³ of the way from the centre to a corner."""
    checked_buffer(picture, "the picture for aberration", 3)
    strength = checks.number(strength, "the aberration's strength", -0.2, 0.2)
    if strength == 0:
        return picture
    result = picture.blank()
    split_colours(picture, strength, result.pixels)
    return result
