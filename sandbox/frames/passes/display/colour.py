"""Tone mapping and colour grading."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.post.grading import Table, develop
from sandbox.errors import InputError
from sandbox.formats.cube import MAX_SIDE, identity_table, read_cube
from sandbox.frames.passes.base import checked_buffer, checked_result, frame_pass
from sandbox.frames.passes.display import metering
from sandbox.frames.passes.display.glare import Bloomed
from sandbox.frames.passes.display.kept import recent, source_key
from sandbox.frames.passes.display.looks import LOOKS, look_table
from sandbox.frames.shot import Shot
from sandbox.scene import checks


class Grading(Table):
    """A colour lookup table on the device, for `tone_map`."""

    def pictures(self) -> dict[str, np.ndarray]:
        """Slices of rising blue, side by side."""
        slices = self.colours.read().reshape(self.side, self.side, self.side, 3)
        return {"table": np.hstack(list(slices[:: max(self.side // 8, 1)])).clip(0, 1)}


@frame_pass
def grading(
    shot: Shot, table: str | os.PathLike[str] | ArrayLike = "warm", *, strength: float = 1.0
) -> Grading:
    """A lookup table from sRGB to sRGB, which `tone_map` applies in the same sweep as its curve.

    It is a .cube file, an (n, n, n, 3) array indexed by red, green and blue, or one of these looks:
    neutral, warm, cold, teal-orange, bleached, grey. It is read once. A `strength` of 0 changes nothing.
    """
    strength = checks.number(strength, "the grading's strength", 0, 1)
    key = source_key(table)

    def upload() -> Grading:
        colours = recent(shot, "colour tables", key, lambda: _colours(table))
        colours = strength * colours + (1 - strength) * identity_table(len(colours))
        return Grading(len(colours), Array.of(colours.transpose(2, 1, 0, 3).reshape(-1, 3)))

    return recent(shot, "grading", (key, strength), upload)


def _checked(table: ArrayLike) -> np.ndarray:
    colours = checks.floats(table, "the colour table", np.float32, (None, None, None, 3))
    if len(set(colours.shape[:3])) > 1 or not 2 <= len(colours) <= MAX_SIDE:
        raise InputError(
            f"the colour table needs three equal sides from 2 to {MAX_SIDE}, not {colours.shape[:3]}"
        )
    return colours


def _colours(table: str | os.PathLike[str] | ArrayLike) -> np.ndarray:
    if not isinstance(table, str | os.PathLike):
        return _checked(table)
    if isinstance(table, str) and table in LOOKS:
        return look_table(table)
    if Path(table).suffix.lower() != ".cube":
        raise InputError(f"{str(table)!r} is neither a .cube file nor one of the looks: {', '.join(LOOKS)}")
    return read_cube(Path(table))


@frame_pass
def tone_map(
    shot: Shot, light: Buffer, exposure: metering.Exposure | None = None, grading: Grading | None = None
) -> Buffer:
    """From radiance to the picture to show: sRGB from 0 to 1, by the same curve as every other frame's.

    Without an `exposure` it calls that pass. It also meters `light`, less any bloom, for the next frame.
    """
    checked_buffer(light, "the light to tone map", 3)
    if grading is not None:
        checked_result(grading, Grading, "grading")
    # Black does not count, but with a faint glow on it, it would.
    metered = light.light if isinstance(light, Bloomed) else light
    meter = metering.ready_exposure(metering.exposure(shot) if exposure is None else exposure, metered)
    picture, table = light.blank(), grading or shot.keep("no grading", lambda: Table(0, Array(0, width=3)))
    develop(light, meter.reading, metered, meter.histogram, table, picture.pixels)
    return picture
