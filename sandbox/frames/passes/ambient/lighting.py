"""The passes that turn probes, cube maps and lightmaps into reflected light."""

from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.lightmaps import Lightmaps, look_up_lightmaps
from kernels.ambient.probes import Probes
from kernels.ambient.shade import light_from_bakes
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer, no_buffer
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.ambient import probe_baking
from sandbox.frames.passes.ambient.seen import visible_in
from sandbox.frames.passes.base import checked_buffer, checked_result, frame_pass, size_of
from sandbox.frames.shot import Shot


def checked_occlusion(occlusion: Buffer | None, size: tuple[int, int]) -> Buffer:
    if occlusion is None:
        return no_buffer(1)
    return checked_buffer(occlusion, "the occlusion", 1, size)


@frame_pass
def probe_light(
    shot: Shot,
    gbuffer: GBuffer,
    probes: Probes,
    occlusion: Buffer | None = None,
    cube_maps: CubeMaps | None = None,
    *,
    diffuse: bool = True,
    specular: bool = True,
) -> Buffer:
    """Ambient light from `probes`, dimmed by an AO pass's `occlusion` and by the material's own.

    Highlights show the `cube_maps`, or without those the probes' blur. Turn off `specular` or `diffuse` if
    another pass gives that part.
    """
    none = no_buffer(4)
    return _light(shot, gbuffer, probes, occlusion, cube_maps, none, bool(diffuse), bool(specular))


@frame_pass
def lightmap_light(
    shot: Shot,
    gbuffer: GBuffer,
    lightmaps: Lightmaps,
    probes: Probes | None = None,
    occlusion: Buffer | None = None,
    cube_maps: CubeMaps | None = None,
    *,
    diffuse: bool = True,
    specular: bool = True,
) -> Buffer:
    """As `probe_light`, but where there are `lightmaps`, they give the diffuse light and need no `occlusion`.

    Without `probes` for the rest, it takes those of the `probes` pass.
    """
    mapped = Buffer.of_size(*size_of(gbuffer), 4)
    look_up_lightmaps(gbuffer, visible_in(shot), checked_result(lightmaps, Lightmaps, "lightmaps"), mapped)
    probes = probe_baking.probes(shot) if probes is None else probes
    return _light(shot, gbuffer, probes, occlusion, cube_maps, mapped, bool(diffuse), bool(specular))


def _light(
    shot: Shot,
    gbuffer: GBuffer,
    probes: Probes,
    occlusion: Buffer | None,
    maps: CubeMaps | None,
    mapped: Buffer,
    *parts: bool,
) -> Buffer:
    size, has_maps = size_of(gbuffer), maps is not None
    probes, occlusion = checked_result(probes, Probes, "probes"), checked_occlusion(occlusion, size)
    maps = checked_result(maps, CubeMaps, "cube_maps") if has_maps else shot.keep("no maps", CubeMaps.none)
    result, (diffuse, glossy) = Buffer.of_size(*size), parts
    light_from_bakes(
        gbuffer, shot.view, albedo_table(), probes, maps, has_maps, mapped, occlusion, diffuse, glossy, result
    )
    return result
