"""Running a recipe: a function of a `Shot` that calls passes.

It gives the radiance, or the radiance and the picture to show. Like a game's frame, it samples each pixel
once. So that a still picture is smooth and settled, a renderer's first frame is the mean of `spp` runs.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from kernels.arrays import Array
from kernels.core.buffers import Buffer, add_scaled
from sandbox.device.view import jitters
from sandbox.errors import InputError
from sandbox.frames.drawn import Drawn
from sandbox.frames.passes.base import checked_buffer
from sandbox.frames.shot import Shot

Recipe = Callable[[Shot], Any]


def cook(recipe: Recipe, shot: Shot) -> Drawn:
    repeats = shot.settings.spp if shot.is_first else 1
    means: dict[str, Buffer] = {}
    for repeat, jitter in enumerate(jitters(repeats, shot.seed) if repeats > 1 else [(0.0, 0.0)]):
        shot.on_sample(repeat)
        run = replace(shot, seed=shot.seed ^ repeat, repeat=repeat, repeats=repeats, jitter=jitter, parts={})
        radiance, shown = results_of(recipe, run)
        made = {"radiance": radiance, "shown": shown} | {n: run.parts.get(n) for n in ("total", "ambient")}
        for name, buffer in made.items():
            if buffer and repeats == 1 and name in run.parts:
                means[name] = buffer
            elif buffer:
                if name not in means:
                    means[name] = _in_rows(buffer)
                add_scaled(buffer, 1 / repeats, means[name])
    radiance = means["radiance"]
    total, ambient = means.get("total", radiance), means.get("ambient")
    channels = {"direct": lambda: _less(total, ambient), "indirect": lambda: ambient or total.blank()}
    return Drawn(radiance, channels, means.get("shown"))


def results_of(recipe: Recipe, shot: Shot) -> tuple[Buffer, Buffer | None]:
    """The radiance, and the picture to show if there is one."""
    result, name = recipe(shot), getattr(recipe, "__name__", repr(recipe))
    if isinstance(result, tuple) and len(result) != 2:
        raise InputError(
            f"{name} must give the radiance, or that and the picture to show, not {len(result)} things"
        )
    radiance, shown = result if isinstance(result, tuple) else (result, None)
    checked_buffer(radiance, f"the radiance that {name} gives", 3, shot.size)
    return radiance, None if shown is None else checked_buffer(
        shown, f"the picture that {name} gives", 3, shot.size
    )


def _in_rows(like: Buffer) -> Buffer:
    """Black, and laid out as the host reads it."""
    return Buffer(like.width, like.height, Array(like.pixels.length, width=3))


def _less(total: Buffer, part: Buffer | None) -> Buffer:
    rest = _in_rows(total)
    for buffer, weight in ((total, 1), (part, -1)):
        if buffer:
            add_scaled(buffer, weight, rest)
    return rest
