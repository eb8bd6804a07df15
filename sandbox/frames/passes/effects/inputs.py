"""What the effects' passes share: their checked inputs, and what earlier ones drew in this run."""

from dataclasses import dataclass

from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.probes import Probes
from kernels.arrays import Array
from kernels.core.buffers import Buffer, no_buffer
from kernels.core.filters import Pyramid
from kernels.effects.fog import Air
from kernels.effects.forward import GLANCES, Ambient, Direct
from kernels.effects.halves import Depths, Panes
from kernels.effects.tiles import Tiles
from kernels.raster.gbuffer import GBuffer
from kernels.runtime import FAR
from kernels.shadows.maps import BORDER
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, checked_result, scaled_size, size_of
from sandbox.frames.passes.display.kept import recent
from sandbox.frames.passes.lights.table import CUTOFF, checked_shadows, table_for
from sandbox.frames.passes.shadows.atlas import no_maps
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.passes.shadows.sun import Cascades
from sandbox.frames.shot import Shot


@dataclass
class SoFar:
    """Glass and fog that are in the picture already, so that what is drawn later can lie behind them."""

    panes: Panes
    air: Air


def so_far(shot: Shot) -> SoFar:
    def nothing() -> SoFar:
        return SoFar(Panes(no_buffer(3), no_buffer(4)), Air(0.0, 0.0, (0.0, 0.0, 0.0), FAR))

    return latest(
        shot, "effects so far", (shot.number, shot.repeat, shot.view.width, shot.view.height), nothing
    )


def drawn_size(shot: Shot, gbuffer: GBuffer, light: Buffer | None = None) -> tuple[int, int]:
    size = size_of(gbuffer)
    if size != (shot.view.width, shot.view.height):
        raise InputError("this GBuffer is not the one that was drawn last")
    if light is not None:
        checked_buffer(light, "the light", 3, size)
    return size


def small_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return scaled_size(size, scale, "the effects' scale")


def depths_for(shot: Shot, size: tuple[int, int], small: tuple[int, int]) -> Depths:
    return recent(
        shot,
        "effects' depths",
        (size, small),
        lambda: Depths(Buffer.of_size(*size, 1), Buffer.of_size(*small, 1)),
    )


def tiles_for(shot: Shot, size: tuple[int, int], count: int) -> Tiles:
    return recent(shot, "effects' tiles", (size, count), lambda: Tiles.of_size(*size, count))


def pyramid_for(shot: Shot, light: Buffer) -> Pyramid:
    """Not yet filled."""
    key = light.width, light.height, light.pixels.kind
    return recent(shot, "effects' pyramid", key, lambda: Pyramid.for_source(light))


def sun_maps(shot: Shot, cascades: Cascades | None) -> Cascades:
    if cascades is None:
        return shot.keep("no cascades", lambda: Cascades(no_maps(), BORDER, no_buffer(2), 0.0))
    return checked_result(cascades, Cascades, "cascades")


@dataclass
class Around:
    """The light that a forward pass is given."""

    cascades: Cascades
    shadows: LampShadows
    ambient: Ambient

    @classmethod
    def checked(
        cls,
        shot: Shot,
        cascades: Cascades | None,
        shadows: LampShadows | None,
        probes: Probes | None,
        maps: CubeMaps | None,
    ) -> "Around":
        none = shot.keep("no maps", CubeMaps.none)
        ambient = Ambient(
            probes is not None or maps is not None,
            none.sites if probes is None else checked_result(probes, Probes, "probes"),
            none if maps is None else checked_result(maps, CubeMaps, "cube_maps"),
            shot.lights.sky,
            shot.keep("glances", lambda: Array(GLANCES + 1, width=4)),
        )
        return cls(sun_maps(shot, cascades), checked_shadows(shot, shadows), ambient)

    def direct(self, shot: Shot) -> Direct:
        table = table_for(shot, self.shadows, CUTOFF)
        return Direct(shot.lights.sun, shot.lights.sun_irradiance, self.cascades, table, self.shadows)
