"""Light that a lens scatters."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.core.buffers import Buffer, no_buffer
from kernels.core.filters import Pyramid
from kernels.post.bloom import Glow, Over, glow_size, glow_step, level_count, light_dirt, spread
from kernels.post.flare import GHOSTS, Sun, draw_flare
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.formats.images import read_radiance
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.passes.display.kept import recent, source_key, words_of
from sandbox.frames.passes.display.metering import Exposure, ready_exposure
from sandbox.frames.passes.display.smudges import smudges
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@dataclass
class Bloomed(Buffer):
    """A buffer that remembers its glow, for `lens_dirt`, and the light without it, for the meter."""

    light: Buffer
    glow: Glow
    is_shown: bool


@frame_pass
def bloom(
    shot: Shot,
    light: Buffer,
    flare: Buffer | None = None,
    *,
    strength: float = 0.05,
    over: Buffer | None = None,
    exposure: Exposure | None = None,
) -> Bloomed:
    """Spreads the share `strength` of all light over its surroundings, and adds a `lens_flare`.

    To bloom after tone mapping, give that picture as `over` with its `exposure`: the glow is laid over it.
    """
    size = checked_buffer(light, "the light to bloom", 3).width, light.height
    if min(size) == 0:
        raise InputError("the light to bloom has no pixels")
    strength = checks.number(strength, "the bloom's strength", 0, 1)
    flare = no_buffer(3) if flare is None else checked_buffer(flare, "the flare", 3)
    if (over is None) != (exposure is None):
        raise InputError(
            "bloom takes `over` and `exposure` together: a tone mapped picture, and what exposed it"
        )
    if over is None:
        under = Over(False, no_buffer(3).pixels, no_buffer(1).pixels)
    else:
        pixels = checked_buffer(over, "the picture under the bloom", 3, size).pixels
        under = Over(True, pixels, ready_exposure(exposure, light).reading)
    pyramid = recent(shot, "bloom", size, lambda: Pyramid.for_source(light, level_count(size)))
    glow, result = Glow(Buffer.of_size(*glow_size(size)), glow_step(size), strength), light.blank()
    spread(light, pyramid, flare, under, glow, result.pixels)
    return Bloomed(*size, result.pixels, light, glow, over is not None)


@frame_pass
def lens_flare(shot: Shot, gbuffer: GBuffer, *, strength: float = 1.0) -> Buffer:
    """The sun's glare and five ghosts, as radiance in a small buffer for `bloom`.

    It fades with the share of the sun's surroundings that the GBuffer shows as sky.
    """
    words, (width, height) = words_of(gbuffer), shot.size
    irradiance = checks.number(strength, "the flare's strength", 0, 1e3) * shot.lighting.sun_irradiance
    lens = shot.lens.projection()
    x, y, ahead = np.array([lens.to_x, lens.to_y, lens.forward]) @ shot.lighting.sun
    if irradiance == 0 or not (
        -height * ahead < x < (width + height) * ahead and -height * ahead < y < 2 * height * ahead
    ):
        return shot.keep("no flare", lambda: Buffer.of_size(1, 1))
    sun = Sun((x / ahead + 0.5 - width / 2) / height, (y / ahead + 0.5 - height / 2) / height, irradiance)
    flare = Buffer.of_size(*glow_size(shot.size))
    draw_flare(words, sun, *shot.keep("ghosts", lambda: (Array.of(GHOSTS), Array(1, np.int32))), flare)
    return flare


@frame_pass
def lens_dirt(
    shot: Shot,
    bloomed: Bloomed,
    image: str | os.PathLike[str] | ArrayLike | None = None,
    *,
    strength: float = 2.0,
) -> Buffer:
    """Adds the glow that `bloom` brought from brighter places again, times `strength` and a picture of dirt.

    That is generated, or else a file or an array, (height, width) or (height, width, 3), which is read once.
    """
    if not isinstance(bloomed, Bloomed):
        raise InputError(f"lens_dirt takes what the bloom pass gives, not {type(bloomed).__name__}")
    strength = checks.number(strength, "the dirt's strength", 0, 1e3)
    if strength == 0:
        return bloomed
    dirt, result = recent(shot, "dirt", source_key(image), lambda: Buffer.of(_dirt(image))), bloomed.blank()
    light_dirt(bloomed, bloomed.glow, dirt, strength, bloomed.is_shown, result.pixels)
    return replace(bloomed, pixels=result.pixels)


def _dirt(image: str | os.PathLike[str] | ArrayLike | None) -> np.ndarray:
    if image is None:
        return smudges()
    if isinstance(image, str | os.PathLike):
        return read_radiance(Path(image))
    values = checks.floats(image, "the dirt", np.float32, (None, None), (None, None, 3))
    if values.size == 0 or values.min() < 0:
        raise InputError("the dirt must have pixels, and none below 0")
    whole = 255 if np.asarray(image).dtype == np.uint8 else 1
    return np.broadcast_to(np.atleast_3d(values), (*values.shape[:2], 3)) / whole
