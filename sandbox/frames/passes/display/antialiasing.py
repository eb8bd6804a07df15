"""Smooth edges, and pictures larger than their GBuffer."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.post.fxaa import smooth_edges
from kernels.post.taa import NOTES, History, Samples, enlarge, resolve
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@dataclass
class _Past:
    history: History
    spare: Array  # for the next frame's notes
    number: int = -2  # of the frame that it ends with


def _history(size: tuple[int, int]) -> History:
    return History(Buffer.of_size(*size), Array.in_planes(size[0] * size[1], width=NOTES))


@frame_pass
def taa(shot: Shot, light: Buffer, gbuffer: GBuffer, *, frames: int = 12, name: str = "") -> Buffer:
    """Blends about `frames` frames along their motion, in linear light. It gives the picture's full size.

    Draw the GBuffer with `jitter=True`, and with a `scale` to upscale. Each `name` has a history of its own.
    """
    checked_buffer(light, "the light for TAA", 3, size_of(gbuffer))
    frames, pixels = checks.whole(frames, "TAA's frames", 1, 1024), shot.size[0] * shot.size[1]
    empty = shot.keep("no history", lambda: _history((0, 0)))
    past = shot.keep(("taa", str(name)), lambda: _Past(empty, empty.notes))
    is_repeat = shot.repeat > 0
    before = past.history if past.number == shot.number - (not is_repeat) else empty
    notes = past.spare if past.spare.length == pixels else Array.in_planes(pixels, width=NOTES)
    now = History(Buffer.of_size(*shot.size), notes)
    resolve(Samples(light, gbuffer.words, *shot.jitter), before, frames, is_repeat, now)
    past.history, past.spare, past.number = now, past.history.notes, shot.number
    # The runs of a first frame are averaged afterwards, so each must give its own samples alone.
    return now.colour if shot.repeats == 1 else _full_size(shot, light)


def _full_size(shot: Shot, source: Buffer) -> Buffer:
    if (source.width, source.height) == shot.size:
        return source
    result = Buffer.of_size(*shot.size)
    enlarge(source, *shot.jitter, result)
    return result


@frame_pass
def upscale(shot: Shot, source: Buffer) -> Buffer:
    """To the picture's full size from this frame alone: bicubic, with no ringing."""
    if checked_buffer(source, "what is upscaled", 3).pixels.length == 0:
        raise InputError("what is upscaled has no pixels")
    return _full_size(shot, source)


@frame_pass
def fxaa(shot: Shot, picture: Buffer, *, threshold: float = 0.125, subpixel: float = 0.4) -> Buffer:
    """Smooths the steps of a tone mapped picture's edges, where the contrast is over `threshold`.

    `subpixel` is how much lone pixels are softened.
    """
    result = checked_buffer(picture, "the picture for FXAA", 3).blank()
    threshold = checks.number(threshold, "FXAA's threshold", 0, 1)
    smooth_edges(picture, threshold, checks.number(subpixel, "subpixel", 0, 1), result.pixels)
    return result
