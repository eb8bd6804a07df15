"""Glass, lit forwards: each pixel goes through its peeled layers from the front, and then meets the picture.

A ray that a solid has bent finds the next layer, and at last the opaque surface, by moving to the pixel in
which it would meet the surface that it has (after Wyman, "An Approximate Image-Space Approach for Interactive
Refraction").
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core import glass as dielectric
from kernels.core.buffers import Buffer, bilinear, place_of
from kernels.core.filters import Pyramid
from kernels.core.geometry import Geometry, world_corners
from kernels.core.lanes import as_float
from kernels.core.materials import Materials
from kernels.core.surface import surface_at
from kernels.core.view import View, pixel_direction, project
from kernels.effects.forward import SUN, Ambient, Direct, ambient_from, blurred, glance, light_from
from kernels.effects.halves import Panes, depth_at
from kernels.launch import func, long_kernel
from kernels.lighting.lamp_table import cell_at, lamps_in
from kernels.lighting.lights import sky_radiance
from kernels.lighting.shading import anchor_of, reflected, shading_of
from kernels.raster.clusters import DrawList
from kernels.raster.gbuffer import GBuffer, crossing_of
from kernels.raster.rasterise import visible_triangle
from kernels.runtime import FAR, Vec2, Vec3, Wide, ti, vec2, vec3, vec4

_GLINT = 0.08  # the least roughness of a highlight, which would otherwise fall between pixels
_STEPS = 4
_NEARER = 1 - 1e-4  # glass that lies in an opaque surface is hidden


@dataclass
class Layers:
    count: int
    words: Array  # a visibility buffer for each
    geometry: Geometry
    materials: Materials
    draws: DrawList


@func
def _depth_of(layers: Layers, gbuffer: GBuffer, layer: int, pixel: int) -> float:
    """FAR unless the layer has glass there, before the opaque surface."""
    word, depth = layers.words[layer * gbuffer.width * gbuffer.height + pixel], FAR
    if word != 0:
        depth = 1 / as_float(int(word >> 32))
    return ti.select(depth < _NEARER * depth_at(gbuffer.words, pixel), depth, FAR)


@func
def _on_screen(view: View, point: Vec3) -> tuple[Vec2, int]:
    seen = project(view.projection, point)
    at = ti.min(ti.max(seen.xy / ti.max(seen[2], view.near), 0.0), vec2(view.width, view.height) - 1)
    return at, int(at[1] + 0.5) * view.width + int(at[0] + 0.5)


@func
def _meet_layer(
    layers: Layers, gbuffer: GBuffer, view: View, layer: int, pixel: int, start: Vec3, way: Vec3
) -> int:
    here, ahead = project(view.projection, start)[2], ti.max(way.dot(view.projection.forward), 0.2)
    for _ in range(_STEPS):
        depth = _depth_of(layers, gbuffer, layer, pixel)
        if depth < FAR:
            _at, other = _on_screen(view, start + ti.max(depth - here, 0.0) / ahead * way)
            pixel = ti.select(_depth_of(layers, gbuffer, layer, other) < FAR, other, pixel)
    return pixel


@func
def _meet_picture(gbuffer: GBuffer, view: View, light: Buffer, pixel: int, start: Vec3, way: Vec3) -> Vec2:
    """It never moves to what is in front of the glass, and to the sky only when nothing else is left."""
    at, here = place_of(light, pixel), project(view.projection, start)[2]
    for step in range(_STEPS):
        distance, is_sky = 100 * here, depth_at(gbuffer.words, pixel) == FAR
        if not is_sky:
            point, face, _ = anchor_of(gbuffer, view, pixel)
            distance = 3 * (point - start).norm()
            if face.dot(way) < -1e-4:
                distance = ti.min(ti.max(face.dot(point - start) / face.dot(way), 0.0), distance)
        for shorter in range(4):
            place, other = _on_screen(view, start + distance / (1 << shorter) * way)
            depth = depth_at(gbuffer.words, other)
            if depth > 0.8 * here and (depth < FAR or is_sky or step == _STEPS - 1):
                at, pixel = place, other
                break
    return at


@func
def _surface(layers: Layers, view: View, layer: int, pixel: int, depth: float) -> Wide:
    draw, triangle = visible_triangle(layers.draws, layers.words[layer * view.width * view.height + pixel])
    instance, corners = layers.draws.draws[draw][0], layers.geometry.triangles[triangle]
    a, b, c = world_corners(layers.geometry, instance, corners)
    sight, width = pixel_direction(view, pixel), depth * view.footprint
    u, v = crossing_of(b - a, c - a, view.projection.eye - a, sight)
    return surface_at(layers.geometry, layers.materials, instance, corners, u, v, sight.normalized(), width)


@func
def _cross(media: Vec2, ior: float, is_first: int) -> tuple[float, Vec2]:
    """The ratio of indices at a solid's face, and then the index that the ray is in and the one around that.

    Where solids overlap, the denser one fills the space.
    """
    ratio = 1.0
    if ior > 1.001 * media[0]:
        ratio, media = ior / media[0], vec2(ior, media[0])
    elif ior < 1 and is_first:
        ratio = ior
    elif ior * media[0] < 1.001 and media[0] > 1:
        ratio, media = media[1] / media[0], vec2(media[1], 1.0)
    return ratio, media


@func
def _own_light(
    albedos: Array, direct: Direct, ambient: Ambient, s: Wide, way: Vec3, share: float, slack: float
) -> Vec3:
    """What a face reflects, of which `share` is that of its glass."""
    shading, cell, total = shading_of(albedos, s, way), cell_at(direct.table, s.origin), vec3(0.0)
    axes = ti.Matrix.rows([shading.x, shading.y, shading.normal])
    for is_matt in range(1 + (shading.brdf.diffuse.max() > 0)):
        to = ti.select(is_matt, s.normal, way - 2 * way.dot(s.normal) * s.normal)
        weight = ti.select(is_matt, shading.brdf.diffuse, shading.brdf.albedo - shading.brdf.diffuse + share)
        total += weight * ambient_from(ambient, s.origin, s.face, to, ti.select(is_matt, 1.0, s.roughness))
    if s.ior >= 1:
        s.roughness = ti.max(s.roughness, _GLINT)
        glass = dielectric.make_glass(albedos, s, -(axes @ way), 0.0)
        for nth in range(SUN, lamps_in(direct.table, cell)):
            to, arriving = light_from(direct, cell, nth, s.origin, s.face, slack)
            if arriving.max() > 0 and ti.min(to.dot(s.face), to.dot(s.normal)) > 0:
                glint, _ = dielectric.evaluate(glass, axes @ to)
                total += arriving * (glint + reflected(shading, to))
    return total


@long_kernel
def draw_glass(
    gbuffer: GBuffer,
    view: View,
    layers: Layers,
    albedos: Array,
    direct: Direct,
    ambient: Ambient,
    emission: float,
    light: Buffer,
    pyramid: Pyramid,
    panes: Panes,
    result: Buffer,
) -> None:
    """The pyramid is the light's, for frosted glass. It may have no levels."""
    glance(ambient, gbuffer.words, light)
    for pixel in range(view.width * view.height):
        front, own, through = _depth_of(layers, gbuffer, 0, pixel), vec3(0.0), vec3(1.0)
        behind = light.pixels[pixel]
        if front < FAR:
            sight = pixel_direction(view, pixel).normalized()
            way, start, at, is_bent, frost = sight, vec3(0.0), pixel, False, 0.0
            media = vec2(1.0)
            for layer in range(layers.count):
                met = at
                if is_bent:
                    met = _meet_layer(layers, gbuffer, view, layer, at, start, way)
                depth = _depth_of(layers, gbuffer, layer, met)
                if depth == FAR:
                    break
                s = _surface(layers, view, layer, met, depth)
                if s.solid:
                    s.ior, media = _cross(media, s.ior, layer == 0)
                mirrored, beyond = dielectric.reflectance(-way.dot(s.normal), s.ior, s.solid)
                if beyond == 0:  # mostly the search's fault, since a ball or a slab lets out all that came in
                    mirrored = 0.5
                share = dielectric.glass_share(s)
                lit = _own_light(albedos, direct, ambient, s, way, share * mirrored, view.error * depth)
                own += through * (lit + emission * s.emission)
                through *= share * (1 - mirrored) * s.albedo
                if is_bent and s.face.dot(way) < -0.2:  # between pixels
                    s.origin = start + s.face.dot(s.origin - start) / s.face.dot(way) * way
                if s.ior != 1 or not is_bent:
                    start, at = s.origin, met
                frost += s.roughness**4
                if s.solid and (s.ior < 1 or layer + 1 < layers.count or layer == 0):
                    way, is_bent = dielectric.refract(-way, s.normal, s.ior, beyond).normalized(1e-20), True
            place = place_of(light, pixel)
            if is_bent:
                place = _meet_picture(gbuffer, view, light, at, start, way)
                behind = bilinear(light, place)
                if depth_at(gbuffer.words, int(place[1] + 0.5) * view.width + int(place[0] + 0.5)) == FAR:
                    behind, _ = sky_radiance(ambient.sky, way)
            if pyramid.levels:
                apart = ti.max(1 - front / depth_at(gbuffer.words, pixel), 0.0)
                width = ti.sqrt(frost) * apart / view.step_x.norm()  # in pixels
                soft = blurred(pyramid, ti.log(ti.max(width, 1.0)) / ti.log(2.0) - 1, place)
                behind += ti.min(ti.max(width - 1, 0.0), 1.0) * (soft - behind)
        result.pixels[pixel] = own + through * behind
        panes.own.pixels[pixel], panes.through.pixels[pixel] = own, vec4(through, front)
