"""What makes a function a pass, and the passes that nearly every recipe has."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from kernels.core.buffers import Buffer, no_buffer
from kernels.lighting.shading import add_up, linear_depth
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.shot import Shot
from sandbox.scene import checks

Result = TypeVar("Result")
Pass = TypeVar("Pass", bound=Callable[..., Any])


def frame_pass(function: Pass) -> Pass:
    """Marks a pass, so that whatever watches a frame sees it."""

    @functools.wraps(function)
    def call(shot: Shot, /, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(shot, Shot):
            raise InputError(
                f"{function.__name__} takes the recipe's shot first, not a {type(shot).__name__}"
            )
        run = functools.partial(function, shot, *arguments, **keywords)
        return shot.watcher(function.__name__, run) if shot.watcher else run()

    return cast(Pass, call)


def checked_buffer(buffer: object, what: str, channels: int, size: tuple[int, int] | None = None) -> Buffer:
    """Kernels check no bounds, so a pass checks each buffer that it is given."""
    if not isinstance(buffer, Buffer):
        raise InputError(f"{what} must be a Buffer, as a pass gives, not {type(buffer).__name__}")
    if buffer.channels != channels:
        raise InputError(f"{what} must have {channels} channel{'s' * (channels > 1)}, not {buffer.channels}")
    if size and (buffer.width, buffer.height) != size:
        raise InputError(f"{what} must be {size[0]} x {size[1]}, not {buffer.width} x {buffer.height}")
    return buffer


def checked_result(given: object, kind: type[Result], name: str) -> Result:
    if not isinstance(given, kind):
        raise InputError(f"expected what the {name} pass gives, not {type(given).__name__}")
    return given


def scaled_size(size: tuple[int, int], scale: float, what: str) -> tuple[int, int]:
    scale = checks.number(scale, what, 0.1, 1)
    return max(round(scale * size[0]), 1), max(round(scale * size[1]), 1)


def size_of(gbuffer: object) -> tuple[int, int]:
    """A GBuffer's, which may be smaller than the picture."""
    drawn = checked_result(gbuffer, GBuffer, "gbuffer")
    return drawn.width, drawn.height


@frame_pass
def depth(shot: Shot, gbuffer: GBuffer) -> Buffer:
    """Along the view's axis. The sky is at 1e30."""
    result = Buffer.of_size(*size_of(gbuffer), 1)
    linear_depth(gbuffer, result)
    return result


@frame_pass
def combine(
    shot: Shot,
    gbuffer: GBuffer,
    *,
    sun: Buffer | None = None,
    lamps: Buffer | None = None,
    ambient: Buffer | None = None,
) -> Buffer:
    """The radiance: what surfaces reflect of these three, what they emit, and the sky behind them.

    `lamps` is from the scene's lights. `ambient` is the rest: from the sky, from emitters and from bounces.
    """
    size, given = size_of(gbuffer), {"sun": sun, "lamps": lamps, "ambient": ambient}
    shot.parts = {
        name: checked_buffer(part, name, 3, size) for name, part in given.items() if part is not None
    }
    total, none = Buffer.of_size(*size), no_buffer(3)
    add_up(gbuffer, shot.view, shot.lights, sun or none, lamps or none, ambient or none, total)
    shot.parts["total"] = total
    return total
