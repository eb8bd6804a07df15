"""Light that a lens scatters."""

from dataclasses import dataclass

from kernels.core.buffers import Buffer
from kernels.core.filters import Pyramid
from kernels.post.bloom import Glow, Over, glow_size, glow_step, level_count, spread
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass
from sandbox.frames.passes.display.kept import no_buffer, recent
from sandbox.frames.passes.display.metering import Exposure, ready_exposure
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@dataclass
class Bloomed(Buffer):
    """A buffer that remembers the glow that was added to it, for `lens_dirt`."""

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
    glow, result = Glow(Buffer.of_size(*glow_size(size)), glow_step(size)), light.blank()
    spread(light, pyramid, strength, flare, under, glow, result.pixels)
    return Bloomed(*size, result.pixels, glow, over is not None)
