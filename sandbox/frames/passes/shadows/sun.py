"""The sun's shadow, from maps."""

from dataclasses import dataclass, replace

import numpy as np

from kernels.core.buffers import Buffer, no_buffer
from kernels.core.filters import blur
from kernels.raster.gbuffer import GBuffer
from kernels.shadows.maps import BORDER, Maps
from kernels.shadows.sun import SunMaps, shade_from_sun, take_moments
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_result, frame_pass, size_of
from sandbox.frames.passes.shadows.atlas import Atlas, checked_least, no_maps, picture_of, usual_size
from sandbox.frames.passes.shadows.fitting import CASCADES, fitted
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@dataclass
class Cascades(SunMaps):
    """Kernels take it as `SunMaps`, and ask `sun_visibility`. Good until the next call that makes it."""

    redrawn: int = 0  # how many maps that call drew
    version: object = None  # another object once any has been drawn again

    def pictures(self) -> dict[str, np.ndarray]:
        if not self.moments.width:
            return {"depth": picture_of(self.maps)}
        mean, square = np.moveaxis(np.hstack(np.split(self.moments.read(), self.maps.count)), 2, 0)
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        return {"mean": (0.5 + 0.5 * mean).clip(0, 1), "deviation": np.sqrt(deviation.clip(0, 1))}


@frame_pass
def cascades(
    shot: Shot,
    *,
    count: int = CASCADES,
    size: int | None = None,
    least_texels: float = 1.0,
    cache: bool = True,
) -> Cascades:
    """Up to `count` shadow maps for the sun, each `size` texels wide: by default 512 to 2048, by the picture.

    Glass casts no shadow, nor does an instance under `least_texels` across. With `cache`, a map is drawn
    again only when it has moved or a moving object touches it.
    """
    count, least_texels = checks.whole(count, "the count of cascades", 1, 8), checked_least(least_texels)
    size = usual_size(shot) if size is None else checks.whole(size, "a cascade's size", 64, 8192) // 2 * 2
    none = no_buffer(2)
    if not shot.lights.sun_irradiance:
        return Cascades(no_maps(), BORDER, none, 0.0)
    settings = size, count, least_texels, bool(cache)
    atlas = shot.keep(("cascades", settings), lambda: Atlas(*settings))
    atlas.update(shot, fitted(shot, shot.lights.sun, size, count))
    shot.count_bytes("cascades", atlas.nbytes)
    return Cascades(atlas.maps, BORDER, none, 0.0, atlas.redrawn, atlas.version)


@frame_pass
def variance_shadows(
    shot: Shot, cascades: Cascades, *, softness: float = 2.0, bleeding: float = 0.25
) -> Cascades:
    """The cascades as variance shadow maps, blurred by a Gaussian of `softness` texels.

    Where casters overlap, light bleeds into their shadow. Up to the share `bleeding`, it is cut away.
    """
    maps = checked_result(cascades, Cascades, "cascades").maps
    softness, bleeding = (
        checks.number(softness, "softness", 0, 32),
        checks.number(bleeding, "bleeding", 0, 0.95),
    )
    if not maps.count:
        return cascades
    border = BORDER + 3 * softness + 2  # the blur runs from one map into the next
    if border > maps.size / 4:
        raise InputError(f"a softness of {softness:g} needs cascades of at least {4 * border:g} texels")
    moments = latest(shot, ("moments", softness), cascades.version, lambda: _moments(maps, softness))
    shot.count_bytes("variance shadows", moments.pixels.nbytes)
    return replace(cascades, border=border, moments=moments, bleeding=bleeding)


def _moments(maps: Maps, softness: float) -> Buffer:
    moments = Buffer.of_size(maps.size // 2, maps.size // 2 * maps.count, 2)
    take_moments(maps, moments)
    return blur(moments, softness / 2)


@frame_pass
def sun_shadow(shot: Shot, gbuffer: GBuffer, cascades: Cascades) -> Buffer:
    """How much of the sun each pixel gets, by these maps: 0 on a surface that faces away, and 1 for the sky.

    With no sun, it is all 0.
    """
    shadow = Buffer.of_size(*size_of(gbuffer), 1)
    if checked_result(cascades, Cascades, "cascades").maps.count:
        shade_from_sun(gbuffer, shot.view, cascades, shot.lights.sun, shadow)
    return shadow
