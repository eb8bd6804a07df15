"""Fog, shafts of light in it, and glowing air."""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.core.filters import TENT, Pyramid, blur, fill_pyramid, upsample
from kernels.effects.fog import Air, add_fog
from kernels.effects.glows import GLOW, SHAPES, add_glows
from kernels.effects.shafts import March, Sources, add_tinted, march_shafts
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.passes.effects import inputs
from sandbox.frames.passes.effects.content import box_of, frame_along, uploaded
from sandbox.frames.passes.lights.table import checked_shadows
from sandbox.frames.passes.shadows import memory
from sandbox.frames.passes.shadows.fitting import scene_box
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.passes.shadows.seen_lamps import lamps_in_view
from sandbox.frames.passes.shadows.sun import Cascades
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.effects import Fog, Glow

_BLUR = 1 / 8  # of the picture's height


def _fog(found: list[Fog], origin: np.ndarray) -> tuple[Fog, float, np.ndarray]:
    own = found[0]
    return own, own.density / own.scale, np.linalg.inv(own.axes)[1] / (own.height or math.inf)


def _air(shot: Shot) -> tuple[Fog, Air] | None:
    held = uploaded(shot, Fog, _fog)
    if held is None or not held[1]:
        return None
    own, density, rise = held
    reach = math.hypot(*np.abs(scene_box(shot) - shot.lens.eye).max(axis=0))
    return own, Air(density, float(rise @ np.subtract(shot.lens.camera.eye, own.position)), rise, reach)


@frame_pass
def fog(shot: Shot, light: Buffer, gbuffer: GBuffer) -> Buffer:
    """The light through the scene's `Fog`, which glows with its own radiance or with a blur of this light.

    The sky is taken to be as far as the scene's furthest corner.
    """
    size, found = inputs.drawn_size(shot, gbuffer, light), _air(shot)
    if found is None:
        return light
    own, inputs.so_far(shot).air = found
    pyramid, result = inputs.pyramid_for(shot, light), light.blank()
    if own.radiance is None:
        colour, pyramid = own.colour, fill_pyramid(light, pyramid, TENT)
    else:
        colour, pyramid = own.radiance, Pyramid(0, pyramid.shapes, pyramid.pixels)
    level = max(round(math.log2(_BLUR * size[1])) - 1, 0)
    add_fog(gbuffer.words, shot.view, found[1], colour, light, pyramid, level, Array(1, width=3), result)
    return result


@frame_pass
def god_rays(
    shot: Shot,
    light: Buffer,
    gbuffer: GBuffer,
    cascades: Cascades | None = None,
    lamp_shadows: LampShadows | None = None,
    *,
    lamps: int = 4,
    steps: int = 16,
    scale: float = 0.5,
) -> Buffer:
    """The light, and what the scene's `Fog` scatters towards the eye. It dims nothing: call `fog` before it.

    With `cascades` the sun shines in the fog, and with `lamp_shadows` so many `lamps` do, the brightest at
    the eye. Each is looked up `steps` times along a ray, at `scale` times the GBuffer's size.
    """
    size, found = inputs.drawn_size(shot, gbuffer, light), _air(shot)
    maps, shadows = inputs.sun_maps(shot, cascades), checked_shadows(shot, lamp_shadows)
    steps, lamps = checks.whole(steps, "the steps", 1, 1024), checks.whole(lamps, "the lamps in fog", 0, 1024)
    small, lights = inputs.small_size(size, scale), shot.lights
    if found is None:
        return light
    chosen = lamps_in_view(shot)[: 0 if lamp_shadows is None else lamps]
    irradiance = 0.0 if cascades is None else lights.sun_irradiance
    if not (irradiance or len(chosen)):
        return light
    numbers = memory.uploaded(shot, "lamps in fog", np.sort(chosen))
    sources = Sources(lights.sun, irradiance, maps, lights.lamps, shadows, len(chosen), numbers)
    depths, shafts, result = inputs.depths_for(shot, size, small), Buffer.of_size(*small), light.blank()
    march = March(found[1], found[0].anisotropy, steps, shot.seed)
    march_shafts(gbuffer.words, shot.view, depths, sources, march, shafts)
    shafts = upsample(blur(shafts, 1.3, depths.small, 0.05), depths.small, depths.full)
    add_tinted(light, shafts, found[0].colour, result)
    return result


def _glows(found: list[Glow], origin: np.ndarray) -> Array:
    rows = []
    for glow in found:
        sides, shape = np.array(glow.size), SHAPES[("ball", "box", "cone").index(glow.shape)]
        row = box_of(glow, origin, sides, frame_along(glow.direction))
        if glow.shape == "cone":
            row["centre"] += np.array(glow.axes) @ glow.direction * sides[1] / 2
        narrowest = max(np.linalg.norm(row[axis]) for axis in ("xz" if glow.shape == "cone" else "xyz"))
        rows.append(row | {"shape": shape, "emission": np.multiply(glow.emission, narrowest)})
    return GLOW.table(rows)


@frame_pass
def glow_volumes(shot: Shot, light: Buffer, gbuffer: GBuffer) -> Buffer:
    """The light with the scene's `Glow`s added, as far as each lies before the surfaces."""
    size, table = inputs.drawn_size(shot, gbuffer, light), uploaded(shot, Glow, _glows)
    if table is None:
        return light
    tiles, drawn = inputs.tiles_for(shot, size, table.length // GLOW.length), inputs.so_far(shot)
    result = light.blank()
    add_glows(gbuffer.words, shot.view, table, tiles, drawn.air, drawn.panes, light, result)
    return result
