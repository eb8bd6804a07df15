"""Glass, drawn over the lit picture of what is opaque."""

from dataclasses import dataclass

import numpy as np

from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.probes import Probes
from kernels.arrays import Array
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer
from kernels.core.filters import TENT, Pyramid, fill_pyramid
from kernels.effects.halves import Panes
from kernels.effects.panes import Layers, draw_glass
from kernels.raster.culling import Choice
from kernels.raster.gbuffer import GBuffer
from kernels.raster.rasterise import Rasteriser
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.passes.display.kept import recent
from sandbox.frames.passes.effects import inputs
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.passes.shadows.sun import Cascades
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_CLEAR = 0.04  # the roughness up to which glass blurs nothing by a pixel


@dataclass
class _Peeler:
    rasteriser: Rasteriser
    choice: Choice
    is_frosted: bool


def _peeler(shot: Shot) -> _Peeler:
    is_frosted = any(m.transmission > 0 and m.roughness > _CLEAR for m in shot.source.materials)
    rasteriser = Rasteriser(shot.scene.draw_list, shot.size[0] * shot.size[1])
    return _Peeler(rasteriser, shot.scene.choose(opaque=False), is_frosted)


@frame_pass
def glass(
    shot: Shot,
    light: Buffer,
    gbuffer: GBuffer,
    *,
    cascades: Cascades | None = None,
    lamp_shadows: LampShadows | None = None,
    probes: Probes | None = None,
    cube_maps: CubeMaps | None = None,
    layers: int = 4,
) -> Buffer:
    """The light with the nearest `layers` of glass over it. The GBuffer must be drawn with `glass=False`.

    The sun and lamps light it, shadowed by `cascades` and `lamp_shadows`. It reflects the `cube_maps` or the
    `probes`; without either, the mean of the picture, and the sky as far as that is in view.
    """
    size, scene = inputs.drawn_size(shot, gbuffer, light), shot.scene
    around = inputs.Around.checked(shot, cascades, lamp_shadows, probes, cube_maps)
    count, pixels = checks.whole(layers, "the layers of glass", 1, 32), size[0] * size[1]
    if not scene.materials.has_glass:
        return light
    peeler = latest(shot, "peeler", id(scene.draw_list), lambda: _peeler(shot))
    words = recent(shot, "glass layers", count * pixels, lambda: Array(count * pixels, np.int64))
    for layer in range(count):
        drawn = peeler.rasteriser.draw(
            scene.geometry, scene.materials, shot.view, shot.seed, peeler.choice, layer > 0, False
        )
        words.copy_from(drawn, 0, layer * pixels, pixels)
    pyramid = inputs.pyramid_for(shot, light)
    pyramid = (
        fill_pyramid(light, pyramid, TENT)
        if peeler.is_frosted
        else Pyramid(0, pyramid.shapes, pyramid.pixels)
    )
    panes = inputs.so_far(shot).panes = Panes(light.blank(), Buffer.of_size(*size, 4))
    peeled, result = Layers(count, words, scene.geometry, scene.materials, scene.draw_list), light.blank()
    lit_by = albedo_table(), around.direct(shot), around.ambient, shot.lights.emission
    draw_glass(gbuffer, shot.view, peeled, *lit_by, light, pyramid, panes, result)
    return result
