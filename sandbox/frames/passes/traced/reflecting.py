"""Reflections: the screen first, and then rays or cube maps."""

from typing import Any

from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.probes import Probes
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer, add_scaled, no_buffer
from kernels.core.filters import blur
from kernels.core.random import reversed_index
from kernels.screen.reflect import reflect_screen
from sandbox.frames.passes.ambient.lighting import probe_light
from sandbox.frames.passes.base import checked_buffer, checked_result, frame_pass, size_of
from sandbox.frames.passes.traced.filling import screen_of
from sandbox.frames.passes.traced.gloss import Matte
from sandbox.frames.passes.traced.light import traced_light
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@frame_pass
def traced_reflections(
    shot: Shot, matte: Matte, ambient: Buffer, *, screen: bool = True, **fill_ins: Any
) -> Buffer:
    """The `ambient` light of a `matte` GBuffer, and the highlights that it lacks: by the screen, then rays.

    Further options are those of `traced_light`.
    """
    checked_buffer(ambient, "the ambient light", 3, size_of(checked_result(matte, Matte, "matte")))
    if matte.glossy is None:
        return ambient
    result = traced_light(shot, matte.glossy, screen=screen, **fill_ins)
    add_scaled(ambient, 1, result)
    return result


@frame_pass
def screen_reflections(
    shot: Shot,
    matte: Matte,
    ambient: Buffer,
    light: Buffer,
    cube_maps: CubeMaps | None = None,
    *,
    probes: Probes | None = None,
    thickness: float = 0.03,
) -> Buffer:
    """As `traced_reflections`, with no rays. They show `light`: the radiance so far, as `combine` gives it.

    What is not on the screen comes from the `cube_maps`, or else from the `probes`, or else from the sky.
    """
    size = size_of(checked_result(matte, Matte, "matte"))
    checked_buffer(ambient, "the ambient light", 3, size)
    checked_buffer(light, "the light", 3, size)
    thickness = checks.number(thickness, "the thickness", 0, 10)
    if cube_maps is not None:
        probes = probes or checked_result(cube_maps, CubeMaps, "cube_maps").sites
    if matte.glossy is None:
        return ambient
    fallback = no_buffer(3) if probes is None else probe_light(shot, matte.glossy, probes, None, cube_maps)
    result, spread = Buffer.of_size(*size), Buffer.of_size(*size, 1)
    screen, sample = screen_of(shot, matte.whole, thickness), reversed_index(shot.repeat)
    seed, sky = shot.seed ^ shot.repeat, shot.lights.sky
    reflect_screen(screen, matte.glossy, albedo_table(), light, fallback, sky, seed, sample, result, spread)
    if shot.settings.denoise:
        result = blur(result, 1.0, spread=spread)
    add_scaled(ambient, 1, result)
    return result
