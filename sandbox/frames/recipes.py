"""Four games' frames, each in the order of its published capture. They follow its systems, not its look."""

from kernels.core.buffers import Buffer
from sandbox.frames import passes
from sandbox.frames.shot import Shot
from sandbox.policies.presence import All


def metro(shot: Shot) -> tuple[Buffer, Buffer]:
    """Metro Exodus: traced GI and reflections, under shadow maps. The rays' first step is its AO."""
    exposure, heights = passes.exposure(shot), passes.height_field(shot)
    terrain, impostors = passes.terrain(shot, heights), passes.impostors(shot)
    surfaces = passes.gbuffer(shot, jitter=True, glass=False, terrain=terrain, impostors=impostors)
    surfaces = passes.water(shot, passes.decals(shot, surfaces))
    matte, edges = passes.matte(shot, surfaces), passes.edges(shot, surfaces)
    ambient = passes.at_half_size(shot, matte, passes.traced_light, guide=edges, screen=True, heights=heights)
    ambient = passes.traced_reflections(shot, matte, ambient, heights=heights)
    cascades, maps = passes.cascades(shot), passes.lamp_shadows(shot)
    shadow = passes.contact_shadows(shot, surfaces, passes.sun_shadow(shot, surfaces, cascades))
    sun, lamps = passes.sunlight(shot, surfaces, shadow), passes.lamplight(shot, surfaces, maps)
    light = passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=ambient)
    light = passes.subsurface(shot, light, surfaces)
    light = passes.glass(shot, light, surfaces, cascades=cascades, lamp_shadows=maps)
    light = passes.god_rays(shot, passes.fog(shot, light, surfaces), surfaces, cascades, maps)
    light = passes.sprites(shot, light, surfaces, cascades=cascades, lamp_shadows=maps)
    smooth = passes.taa(shot, light, surfaces)
    picture = passes.tone_map(shot, smooth, exposure)
    picture = passes.bloom(shot, smooth, passes.lens_flare(shot, surfaces), over=picture, exposure=exposure)
    picture = passes.distort(shot, picture, passes.heat_haze(shot, surfaces, passes.drops(shot)))
    return light, _interface(shot, picture)


def re2(shot: Shot) -> tuple[Buffer, Buffer]:
    """Resident Evil 2: probes and cube maps under AO, and many lamps with cached shadows."""
    particles, waves = passes.particles(shot), passes.ripples(shot)
    maps = passes.lamp_shadows(shot)  # early, since the table keeps apart the lamps that have them
    table, white = passes.light_table(shot, maps), passes.white_point(shot)
    surfaces = passes.gbuffer(shot, jitter=True, glass=False, occlusion=True)
    surfaces = passes.water(shot, passes.decals(shot, surfaces), waves)
    occlusion, matte = passes.hbao(shot, surfaces), passes.matte(shot, surfaces)
    probes, cubes = passes.probes(shot), passes.cube_maps(shot)
    ambient = passes.probe_light(shot, matte, probes, occlusion, cubes)
    cascades = passes.cascades(shot)
    sun = passes.sunlight(shot, surfaces, passes.sun_shadow(shot, surfaces, cascades))
    lamps = passes.lamplight(shot, surfaces, maps, table)
    light = passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=ambient)
    ambient = passes.screen_reflections(shot, matte, ambient, light, cubes)
    light = passes.combine(shot, surfaces, sun=sun, lamps=lamps, ambient=ambient)
    light = passes.subsurface(shot, light, surfaces)
    light = passes.glass(
        shot, light, surfaces, cascades=cascades, lamp_shadows=maps, probes=probes, cube_maps=cubes
    )
    light = passes.god_rays(shot, passes.fog(shot, light, surfaces), surfaces, cascades, maps)
    light = passes.sprites(
        shot, light, surfaces, particles, cascades=cascades, lamp_shadows=maps, probes=probes
    )
    smooth = passes.motion_blur(shot, passes.taa(shot, light, surfaces), surfaces)
    picture = passes.tone_map(shot, passes.bloom(shot, smooth), white)
    picture = passes.lens_distortion(shot, passes.distort(shot, picture, passes.heat_haze(shot, surfaces)))
    return light, passes.aberration(shot, picture)


def diablo(shot: Shot) -> tuple[Buffer, Buffer]:
    """Diablo III: lightmaps, vertex lights and soft shadows, under many effects. The order is ours."""
    cascades = passes.variance_shadows(shot, passes.cascades(shot))
    surfaces = passes.gbuffer(shot, glass=False, features=passes.material_features(shot))
    surfaces = passes.decals(shot, surfaces)
    sun = passes.sunlight(shot, surfaces, passes.sun_shadow(shot, surfaces, cascades))
    probes = passes.probes(shot)
    ambient = passes.lightmap_light(shot, surfaces, passes.lightmaps(shot), probes)
    light = passes.combine(
        shot, surfaces, sun=sun, lamps=passes.vertex_lamplight(shot, surfaces), ambient=ambient
    )
    light = passes.glass(shot, light, surfaces, cascades=cascades, probes=probes)
    light = passes.ground_effects(shot, passes.fog(shot, light, surfaces), surfaces)
    light = passes.glow_volumes(shot, light, surfaces)
    light = passes.sprites(shot, light, surfaces, cascades=cascades, probes=probes)
    exposure = passes.exposure(shot, light)
    picture = passes.outline(shot, passes.tone_map(shot, light, exposure), surfaces)
    picture = passes.bloom(shot, light, over=picture, exposure=exposure)
    picture = passes.fxaa(shot, passes.distort(shot, picture, passes.heat_haze(shot, surfaces)))
    return light, _interface(shot, picture)


def plague(shot: Shot) -> tuple[Buffer, Buffer]:
    """A Plague Tale: shadow maps with sun shafts, and cube maps under SSAO."""
    surfaces = passes.gbuffer(shot, glass=False)
    cascades, maps = passes.cascades(shot), passes.lamp_shadows(shot)
    occlusion, probes, cubes = passes.ssao(shot, surfaces), passes.probes(shot), passes.cube_maps(shot)
    ambient = passes.probe_light(shot, surfaces, probes, occlusion, cubes)
    sun = passes.sunlight(shot, surfaces, passes.sun_shadow(shot, surfaces, cascades))
    light = passes.combine(
        shot, surfaces, sun=sun, lamps=passes.lamplight(shot, surfaces, maps), ambient=ambient
    )
    light = passes.glass(
        shot, light, surfaces, cascades=cascades, lamp_shadows=maps, probes=probes, cube_maps=cubes
    )
    light = passes.god_rays(shot, passes.fog(shot, light, surfaces), surfaces, cascades, maps)
    light = passes.sprites(shot, light, surfaces, cascades=cascades, lamp_shadows=maps, probes=probes)
    glowing = passes.lens_dirt(shot, passes.bloom(shot, light))
    return light, _interface(shot, passes.tone_map(shot, glowing, grading=passes.grading(shot, "warm")))


def _interface(shot: Shot, picture: Buffer) -> Buffer:
    """An animation or a flight has a streamer even with all resident, whose figures would tell nothing."""
    is_choosy = shot.streamer is not None and not isinstance(shot.streamer.policy, All)
    return passes.interface(shot, picture, figures=is_choosy)
