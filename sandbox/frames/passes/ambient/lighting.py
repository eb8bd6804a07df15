"""The passes that turn probes, or the sky alone, into reflected light."""

from typing import TypeVar

from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.probes import Probes
from kernels.ambient.shade import light_from_probes
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import checked_buffer, frame_pass, size_of
from sandbox.frames.shot import Shot

Result = TypeVar("Result")


def checked_result(given: object, kind: type[Result], name: str) -> Result:
    if not isinstance(given, kind):
        raise InputError(f"expected what the {name} pass gives, not {type(given).__name__}")
    return given


def checked_occlusion(shot: Shot, occlusion: Buffer | None, size: tuple[int, int]) -> Buffer:
    if occlusion is None:
        return shot.keep("no occlusion", lambda: Buffer.of_size(0, 0, 1))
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
    size = size_of(gbuffer)
    probes, occlusion = checked_result(probes, Probes, "probes"), checked_occlusion(shot, occlusion, size)
    has_maps, result = cube_maps is not None, Buffer.of_size(*size)
    maps = (
        checked_result(cube_maps, CubeMaps, "cube_maps") if has_maps else shot.keep("no maps", CubeMaps.none)
    )
    shares = bool(diffuse), bool(specular)
    light_from_probes(gbuffer, shot.view, albedo_table(), probes, maps, has_maps, occlusion, *shares, result)
    return result
