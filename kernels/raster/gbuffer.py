"""The GBuffer: the surface of each pixel's triangle, shaded once whatever the overdraw."""

from dataclasses import dataclass, field

import numpy as np

from kernels.arrays import Array
from kernels.core.features import EVERYTHING, Features
from kernels.core.geometry import Geometry
from kernels.core.lanes import as_float, as_int
from kernels.core.materials import MASKED, Materials
from kernels.core.surface import Facet, facet_of, surface_on
from kernels.core.view import Projection, View, project, project_direction, ray_through, spread_at
from kernels.launch import func, kernel, long_kernel
from kernels.raster import packing
from kernels.raster.clusters import DrawList
from kernels.raster.culling import Choice
from kernels.raster.impostors import Impostors
from kernels.raster.motion import Past, shift_to_past
from kernels.raster.occlusion import Sightings, note_sighting
from kernels.raster.rasterise import Prepass, Rasteriser, visible_triangle
from kernels.runtime import Static, Vec2, Vec3, Wide, device, ti, vec2, vec3, vec4

# Where `unpack_channels` puts each one in a pixel's row.
CHANNELS = {
    "albedo": slice(0, 3),
    "specular": slice(3, 6),
    "normal": slice(6, 9),
    "emission": slice(9, 12),
    "motion": slice(12, 14),
    "roughness": 14,
    "metallic": 15,
    "occlusion": 16,
    "subsurface": 17,
    "mask": 18,
    "depth": 19,
}
CHANNEL_COUNT = 20


@dataclass
class GBuffer:
    words: Array  # see `packing`
    anchors: Array  # where rays start, and the bits of the triangle's packed normal
    sources: Array  # of its draw, as in `DrawList`
    glass: Array  # where the mask has GLASS: the transmission, the index, whether it is solid, and the gap
    width: int = 0  # as last drawn
    height: int = 0
    has_shifts: int = False
    shifts: Array = field(default_factory=lambda: Array.in_planes(0, width=3))  # to where each point was


class GBufferPass:
    def __init__(self, geometry: Geometry, materials: Materials, draws: DrawList, pixels: int) -> None:
        self.scene = geometry, materials, draws
        self._rasteriser, self._still = Rasteriser(draws, pixels), Past()
        self.visibility = Array(0, np.int64)  # the words behind the last GBuffer
        self._gbuffer = GBuffer(
            Array.in_planes(pixels, np.int32, width=8),
            Array.in_planes(pixels, width=4),
            Array.in_planes(pixels, np.int32, width=4),
            Array.in_planes(pixels * materials.has_glass, width=4),
        )

    def __call__(
        self,
        view: View,
        previous: Projection,
        seed: int,
        past: Past | None = None,
        choice: Choice | None = None,
        peel: bool = False,
        occlusion: bool | None = None,
        impostors: Impostors | None = None,
        prepass: Prepass | None = None,
        features: Features = EVERYTHING,
    ) -> GBuffer:
        """Good until the next call. `previous` is the last frame's camera, with this frame's jitter.

        From `choice` on, they are as for `Rasteriser.draw`. An orthographic view's motion is 0.
        """
        self.visibility = visibility = self._rasteriser.draw(
            *self.scene[:2], view, seed, choice, peel, occlusion, impostors, prepass, features
        )
        gbuffer, past = self._gbuffer, past or self._still
        gbuffer.width, gbuffer.height, gbuffer.has_shifts = view.width, view.height, past.has_moved
        if past.has_moved and gbuffer.shifts.length == 0:
            gbuffer.shifts = Array.in_planes(gbuffer.words.length, width=3)
        sightings = self._rasteriser.rounds.begin_noting(view)
        _fill_gbuffer(*self.scene, view, previous, past, visibility, sightings, features, gbuffer)
        return gbuffer

    def drawn_clusters(self) -> int:
        return self._rasteriser.drawn_clusters()


@func
def read_surface(gbuffer: GBuffer, pixel: int) -> Wide:
    surface, anchor = packing.unpack_surface(gbuffer.words[pixel]), gbuffer.anchors[pixel]
    surface.origin, surface.face = anchor.xyz, packing.unpack_direction(as_int(anchor[3]))
    if packing.unpack_mask(gbuffer.words[pixel]) & packing.GLASS:
        glass = gbuffer.glass[pixel]
        surface.transmission, surface.ior, surface.solid, surface.gap = (
            glass[0],
            glass[1],
            int(glass[2]),
            glass[3],
        )
    return surface


@func
def _motion(now: Vec3, before: Vec3) -> Vec2:
    """From a point's pixel to where it was, or far off the screen if that was behind the camera."""
    motion = vec2(65504.0)
    if before[2] > 0:
        motion = before.xy / before[2] - now.xy / now[2]
    return motion


@func
def barycentrics(a: Vec3, b: Vec3, c: Vec3, eye: Vec3, direction: Vec3) -> Vec2:
    return crossing_of(b - a, c - a, eye - a, direction)


@func
def crossing_of(along_u: Vec3, along_v: Vec3, away: Vec3, direction: Vec3) -> Vec2:
    """Where a pixel's line of sight crosses a triangle: perspective-correct by construction."""
    p = direction.cross(along_v)
    volume, weights = along_u.dot(p), vec2(1 / 3)
    if ti.abs(volume) > 1e-35:
        weights = ti.min(ti.max(vec2(away.dot(p), direction.dot(away.cross(along_u))) / volume, 0.0), 1.0)
    return weights / ti.max(weights[0] + weights[1], 1.0)


@long_kernel
def _fill_gbuffer(
    geometry: Geometry,
    materials: Materials,
    draws: DrawList,
    view: View,
    previous: Projection,
    past: Past,
    visibility: Array,
    sightings: Sightings,
    features: Static,
    gbuffer: GBuffer,
) -> None:
    run = ti.static(device.pick(cpu=64, gpu=1))  # pixels for each thread, which often share a triangle
    runs = (view.width + run - 1) // run
    ti.loop_config(block_dim=device.pick(cpu=4, gpu=128))
    for i in range(runs * view.height):
        y, number, facet, source, faces = i // runs, ti.u32(0), Facet(), ti.Vector([0] * 4), ti.Vector([0, 0])
        for x in range((i - y * runs) * run, ti.min((i - y * runs + 1) * run, view.width)):
            pixel = y * view.width + x
            word = visibility[pixel]
            start, direction = ray_through(view, x, y)
            now, before = (
                project_direction(view.projection, direction),
                project_direction(previous, direction),
            )
            words, shift = ti.Vector([0] * 8), vec3(0.0)
            if word != 0:
                if ti.u32(word) != number:
                    number = ti.u32(word)
                    draw, triangle = visible_triangle(draws, word)
                    note_sighting(sightings, draws, draw, triangle)
                    source, corners = draws.sources[draw], geometry.triangles[triangle]
                    facet = facet_of(geometry, materials, source[0], corners, direction.normalized())
                    faces = ti.Vector(
                        [packing.pack_direction(side * facet.front) for side in ti.static((1, -1))]
                    )
                weights = crossing_of(facet.along_u, facet.along_v, start - facet.a, direction)
                depth = 1 / as_float(int(word >> 32))
                # Off the view's axis a pixel is seen aslant, and covers less.
                width = spread_at(view, depth) * view.footprint * ti.rsqrt(direction.norm())
                s = surface_on(
                    geometry,
                    materials,
                    features,
                    facet,
                    weights[0],
                    weights[1],
                    direction.normalized(),
                    width,
                )
                mask = packing.SURFACE | ti.select(facet.flags & MASKED, packing.CUT_OUT, 0)
                mask |= ti.select(s.metallic + s.specular.sum() > 0, packing.GLOSSY, 0)
                mask |= ti.select(
                    s.unlit, packing.UNLIT, ti.select(s.emission.sum() > 0, packing.EMISSIVE, 0)
                )
                if s.transmission > 0:
                    mask |= packing.GLASS
                    gbuffer.glass[pixel] = vec4(s.transmission, s.ior, s.solid, s.gap)
                shift = shift_to_past(geometry, past, facet.instance, facet.corners, weights)
                before += (
                    project(previous, view.projection.eye) + project_direction(previous, shift)
                ) / depth
                words = packing.pack(s, mask, depth)
                gbuffer.sources[pixel] = source
                face = ti.select(s.face.dot(facet.front) > 0, faces[0], faces[1])
                gbuffer.anchors[pixel] = vec4(s.origin, as_float(face))
            if ti.static(not view.orthographic):
                words[packing.MOTION] = packing.pack_motion(_motion(now, before))
            gbuffer.words[pixel] = words
            if gbuffer.has_shifts:
                gbuffer.shifts[pixel] = shift


@kernel
def unpack_channels(gbuffer: GBuffer, pixels: int, rows: Array) -> None:
    for pixel in range(pixels):
        words = gbuffer.words[pixel]
        mask, row = packing.unpack_mask(words), ti.Vector([0.0] * CHANNEL_COUNT)
        if mask:
            s = packing.unpack_surface(words)
            row[0:3], row[3:6], row[6:9], row[9:12] = s.albedo, s.specular, s.normal, s.emission
            row[14], row[15], row[16], row[17] = s.roughness, s.metallic, s.occlusion, s.subsurface
            row[18], row[19] = mask, packing.unpack_depth(words)
        row[12:14] = packing.unpack_motion(words)
        rows[pixel] = row
