"""Lamps' light, from the vertices."""

import math

import numpy as np

from kernels.arrays import Array
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer
from kernels.lighting.vertex_lights import SLOTS, VertexLights, light_vertices
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.passes.shadows.memory import uploaded
from sandbox.frames.passes.shadows.seen_lamps import known_lamps
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.camera import Point
from sandbox.scene.lighting import MAX_LIGHT, triple
from sandbox.scene.material import Colour


@frame_pass
def vertex_lamplight(
    shot: Shot,
    gbuffer: GBuffer,
    *,
    hero: Point | None = None,
    hero_light: Colour = (2.0, 1.7, 1.3),
    hero_radius: float = 6.0,
    reach: float | None = None,
) -> Buffer:
    """In place of `lamplight`: matt and unshadowed light, worked out at the vertices.

    Each instance takes its strongest lamp as it is, and the next 16, or 7 if it is skinned, with a linear
    falloff to their range. For a lamp with none, that is `reach`: by default the scene's size over the root
    of the lamps' count. A light at `hero` gives `hero_light` on its upright axis, and none at `hero_radius`.
    """
    light, scene, lamps = Buffer.of_size(*size_of(gbuffer)), shot.scene, known_lamps(shot)
    colour, radius = (
        triple(hero_light, "hero_light", 0, MAX_LIGHT),
        checks.number(hero_radius, "hero_radius", 1e-9),
    )
    reach = scene.size / math.sqrt(lamps.count or 1) if reach is None else checks.number(reach, "reach", 1e-9)
    place = np.zeros(3) if hero is None else triple(hero, "the hero's position") - scene.origin
    if hero is None and not lamps.count:
        return light
    draws, skinned = scene.draw_list, uploaded(shot, "skinned shapes", scene.shapes.rigged)
    lists = (
        Array(draws.count, np.int32),
        shot.keep(("vertex lamps", draws.count), lambda: Array(SLOTS * draws.count, np.int32)),
    )
    shining = place, np.multiply(colour, hero is not None), radius
    lights = VertexLights(lamps, len(lamps.table), reach, *shining, skinned, *lists)
    visibility = shot.kept.gbuffer(scene).visibility
    light_vertices(scene.geometry, draws, visibility, gbuffer, shot.view, albedo_table(), lights, light)
    return light
