"""Effects gathered in one texture, as seen from above, and cast down on the ground.

The texture's coordinates are the inverse sinh of X and Z about the eye, so its texels grow with distance.
"""

from dataclasses import dataclass

from kernels.core.buffers import Buffer, bilinear, place_of
from kernels.core.vectors import on_circle
from kernels.core.view import View
from kernels.effects.clock import Clock, turns_at
from kernels.effects.decals import Marks, cover_of, picture_in
from kernels.effects.records import BOX, Record, in_box
from kernels.launch import func, kernel
from kernels.lighting.shading import anchor_of
from kernels.raster.gbuffer import GBuffer
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec2, Vec3, ti, vec2, vec3, vec4

GROUND = Record(**BOX, texture=1, emission=3, shade=1, spin=1, pulse=1)


@dataclass
class Sheet:
    texels: Buffer  # the light that is added, and the shade
    middle: Vec3
    bend: float  # the distance within which texels are of one size
    first: Vec3  # the first texel's coordinates, and the step between texels
    step: Vec3


@func
def _texel_of(sheet: Sheet, point: Vec3) -> Vec2:
    x = (point - sheet.middle).xz / sheet.bend
    return (ti.math.sign(x) * ti.log(ti.abs(x) + ti.sqrt(x * x + 1)) - sheet.first.xz) / sheet.step.xz


@kernel
def gather_effects(effects: Marks, clock: Clock, sheet: Sheet) -> None:
    for texel in range(sheet.texels.width * sheet.texels.height):
        grown = ti.exp(sheet.first.xz + place_of(sheet.texels, texel) * sheet.step.xz)
        place = sheet.middle.xz + 0.5 * sheet.bend * (grown - 1 / grown)
        width = (0.5 * sheet.bend * (grown + 1 / grown) * sheet.step.xz).max()
        light, clear = vec3(0.0), 1.0
        for i in range(effects.count):
            effect = GROUND.at(effects.table, i)
            local = in_box(effect, vec3(place[0] - effect.centre[0], 0.0, place[1] - effect.centre[2]))
            if local.xz.norm_sqr() < 1:
                cosine, sine = -on_circle(turns_at(clock, effect.spin))
                local.xz = vec2(cosine * local[0] - sine * local[2], sine * local[0] + cosine * local[2])
                picture = picture_in(effects.textures, int(effect.texture), effect, local, width)
                beat = 0.75 - 0.25 * on_circle(turns_at(clock, effect.pulse))[0]
                light += beat * picture[3] * picture.xyz * effect.emission
                clear *= 1 - picture[3] * effect.shade
        sheet.texels.pixels[texel] = vec4(light, 1 - clear)


@kernel
def cast_down(
    gbuffer: GBuffer, view: View, effects: Marks, sheet: Sheet, light: Buffer, result: Buffer
) -> None:
    for pixel in range(view.width * view.height):
        colour = light.pixels[pixel]
        if unpack_mask(gbuffer.words[pixel]):
            point, face, _ = anchor_of(gbuffer, view, pixel)
            share = 0.0
            for i in range(effects.count):
                effect = GROUND.at(effects.table, i)
                local = in_box(effect, point - effect.centre)
                if local.xz.norm_sqr() < 1:
                    share = ti.max(share, cover_of(effect, local, face))
            if share > 0:
                cast = share * bilinear(sheet.texels, _texel_of(sheet, point))
                colour = colour * (1 - cast[3]) + cast.xyz
        result.pixels[pixel] = colour
