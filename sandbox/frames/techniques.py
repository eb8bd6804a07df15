"""One way of lighting each, with nothing else, for studies. In a frame's name, `_` is written `+`.

Those that trace no rays have their shadows from maps.
"""

from kernels.core.buffers import Buffer
from kernels.core.heights import HeightField
from kernels.raster.gbuffer import GBuffer
from sandbox.frames import passes
from sandbox.frames.shot import Shot


def flat(shot: Shot) -> Buffer:
    """The same ambient light everywhere."""
    surfaces = passes.gbuffer(shot)
    return _with_maps(shot, surfaces, passes.flat_ambient(shot, surfaces))


def flat_ssao(shot: Shot, ao_radius: float | None = None) -> Buffer:
    surfaces = passes.gbuffer(shot)
    occlusion = passes.ssao(shot, surfaces, radius=ao_radius)
    return _with_maps(shot, surfaces, passes.flat_ambient(shot, surfaces, occlusion))


def flat_hbao(shot: Shot, ao_radius: float | None = None) -> Buffer:
    surfaces = passes.gbuffer(shot)
    occlusion = passes.hbao(shot, surfaces, radius=ao_radius)
    return _with_maps(shot, surfaces, passes.flat_ambient(shot, surfaces, occlusion))


def probes(shot: Shot, spacing: float | None = None) -> Buffer:
    """Irradiance probes and cube maps."""
    surfaces, baked = passes.gbuffer(shot), passes.probes(shot, spacing=spacing)
    return _with_maps(shot, surfaces, passes.probe_light(shot, surfaces, baked, None, passes.cube_maps(shot)))


def probes_hbao(shot: Shot, spacing: float | None = None, ao_radius: float | None = None) -> Buffer:
    surfaces, baked = passes.gbuffer(shot), passes.probes(shot, spacing=spacing)
    occlusion = passes.hbao(shot, surfaces, radius=ao_radius)
    ambient = passes.probe_light(shot, surfaces, baked, occlusion, passes.cube_maps(shot))
    return _with_maps(shot, surfaces, ambient)


def lightmaps(shot: Shot, texels: int | None = None) -> Buffer:
    """With probes for what has no lightmap."""
    surfaces = passes.gbuffer(shot)
    baked = passes.lightmaps(shot) if texels is None else passes.lightmaps(shot, texels=texels)
    return _with_maps(shot, surfaces, passes.lightmap_light(shot, surfaces, baked))


def traced(shot: Shot) -> Buffer:
    """The hybrid frame's light: all by rays against what is resident."""
    surfaces = passes.gbuffer(shot)
    return _with_rays(shot, surfaces, passes.traced_light(shot, surfaces))


def traced_maps(shot: Shot) -> Buffer:
    """Traced GI, with shadow maps in place of shadow rays."""
    surfaces = passes.gbuffer(shot)
    return _with_maps(shot, surfaces, passes.traced_light(shot, surfaces))


def traced_screen(shot: Shot) -> Buffer:
    """GI rays meet what is on the screen, even if it is absent."""
    surfaces = passes.gbuffer(shot)
    return _with_rays(shot, surfaces, passes.traced_light(shot, surfaces, screen=True))


def traced_heights(shot: Shot, cell: float | None = None) -> Buffer:
    """All rays meet absent terrain as a height field."""
    surfaces, heights = passes.gbuffer(shot), passes.height_field(shot, cell=cell)
    return _with_rays(shot, surfaces, passes.traced_light(shot, surfaces, heights=heights), heights)


def traced_tops(shot: Shot, cell: float = 2.0, *, screen: bool = False) -> Buffer:
    """All rays meet whatever is absent as a height field of its tops."""
    surfaces, tops = passes.gbuffer(shot), passes.height_field(shot, tags=None, cell=cell)
    return _with_rays(shot, surfaces, passes.traced_light(shot, surfaces, screen=screen, heights=tops), tops)


def traced_screen_tops(shot: Shot, cell: float = 2.0) -> Buffer:
    return traced_tops(shot, cell, screen=True)


def traced_probes(shot: Shot, spacing: float | None = None) -> Buffer:
    """GI rays end in probes where things begin to be absent."""
    surfaces, baked = passes.gbuffer(shot), passes.probes(shot, spacing=spacing)
    return _with_rays(shot, surfaces, passes.traced_light(shot, surfaces, probes=baked))


def traced_all(shot: Shot, spacing: float | None = None, cell: float | None = None) -> Buffer:
    """The screen, the height field and probes together."""
    surfaces, heights = passes.gbuffer(shot), passes.height_field(shot, cell=cell)
    baked = passes.probes(shot, spacing=spacing)
    ambient = passes.traced_light(shot, surfaces, screen=True, heights=heights, probes=baked)
    return _with_rays(shot, surfaces, ambient, heights)


def _with_maps(shot: Shot, surfaces: GBuffer, ambient: Buffer) -> Buffer:
    sun = passes.sunlight(shot, surfaces, passes.sun_shadow(shot, surfaces, passes.cascades(shot)))
    lamps = passes.lamplight(shot, surfaces, passes.lamp_shadows(shot))
    return passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=ambient)


def _with_rays(shot: Shot, surfaces: GBuffer, ambient: Buffer, heights: HeightField | None = None) -> Buffer:
    sun = passes.traced_sun(shot, surfaces, heights=heights)
    lamps = passes.traced_lamps(shot, surfaces, heights=heights)
    return passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=ambient)
