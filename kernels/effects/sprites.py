"""Particles as soft sprites: sorted, lit on a small grid each, and blended from the front."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.buffers import Buffer, bilinear, place_in, place_of
from kernels.core.textures import Textures, sample_level
from kernels.core.vectors import on_circle
from kernels.core.view import View, project, project_direction
from kernels.effects.fog import Air, phase, transmittance
from kernels.effects.forward import SUN, Ambient, Direct, ambient_from, glance, light_from
from kernels.effects.halves import Depths, Panes, fill_depths
from kernels.effects.particles import Swarm
from kernels.effects.records import Record
from kernels.effects.tiles import Tiles, mark_tiles, next_item
from kernels.launch import func, kernel, long_kernel
from kernels.lighting.lamp_table import cell_at, lamps_in
from kernels.runtime import FAR, Static, Vec2, Vec4, Wide, ti, vec2, vec3, vec4

LOOK = Record(size=2, variety=1, streak=1, texture=1, texels=1, colour=3, opacity=1, first=3, last=3, heat=1)
GRID = 8  # points of light along a sprite's side
ROWS = 6
_ANISOTROPY = 0.3


@dataclass
class Sprites:
    """In the pixels of the view that they are drawn in, which may be smaller than the picture's."""

    tiles: Tiles
    depths: Array  # of particles, or FAR for those out of sight
    # ROWS for each, from the nearest: its x, y, depth and radius; the matrix from pixels to its square; its
    # emission and opacity; its colour and heat; its texture, mip level and presence; and its ambient light.
    rows: Array
    lights: Buffer  # GRID rows for each
    textures: Textures


@func
def _outline(view: View, swarm: Swarm, look: Wide, i: int) -> tuple[Vec4, Vec4, float]:
    """Its first row, its two half axes in pixels, and the share of their area that is truly its own."""
    place, motion = swarm.places[i], swarm.velocities[i]
    seen, heading = project(view.projection, place.xyz), project_direction(view.projection, motion.xyz)
    radius = 0.5 * (look.size[0] + place[3] * (look.size[1] - look.size[0])) * (1 - look.variety * motion[3])
    depth = ti.max(seen[2], view.near)
    at, true = seen.xy / depth, radius / (depth * view.step_x.norm())
    wide = ti.max(true, 1.2)  # a smaller one would flicker between pixels
    streak = 0.5 * look.streak * (heading.xy - at * heading[2]) / depth
    spin = on_circle((97 * motion[3] + 0.3 * (motion[3] - 0.5) * place[3]) % 1)
    # A turned square, stretched along the streak.
    stretch = streak.outer_product(streak) / (streak.norm() + 1e-9)
    x, y = wide * spin + stretch @ spin, wide * vec2(-spin[1], spin[0]) + stretch @ vec2(-spin[1], spin[0])
    own = true * (true + streak.norm()) / (wide * (wide + streak.norm()))
    return vec4(at, seen[2], radius), vec4(x, y), own


@func
def _window(view: View, at: Vec2, axes: Vec4) -> Wide:
    reach, size = ti.abs(axes.xy) + ti.abs(axes.zw), vec2(view.width, view.height)
    first = ti.ceil(ti.min(ti.max(at - reach, 0.0), size), int)
    last = ti.floor(ti.min(ti.max(at + reach, -1.0), size - 1), int)
    return ti.Vector([first[0], first[1], last[0], last[1]])


@long_kernel
def sort_sprites(view: View, swarm: Swarm, looks: Array, air: Air, sprites: Sprites) -> None:
    for i in range(swarm.count):
        first, axes, _ = _outline(view, swarm, LOOK.at(looks, swarm.slots[i][0]), i)
        window = _window(view, first.xy, axes)
        is_seen = swarm.places[i][3] < 1 and first[2] > 0.3 * first[3] and (window.xy <= window.zw).all()
        sprites.depths[i] = ti.select(is_seen, first[2], FAR)
        sprites.tiles.windows[i] = ti.Vector([0, 0, -1, -1])
    for i in range(swarm.count):
        depth, rank = sprites.depths[i], 0
        if depth < FAR:
            for other in range(swarm.count):
                rank += ti.select(
                    (sprites.depths[other] < depth) | (sprites.depths[other] == depth) & (other < i), 1, 0
                )
            look, age = LOOK.at(looks, swarm.slots[i][0]), swarm.places[i][3]
            first, axes, presence = _outline(view, swarm, look, i)
            away, area = swarm.places[i].xyz - view.projection.eye, axes.xy.cross(axes.zw)
            presence *= ti.min(10 * age, 1.0) * ti.math.smoothstep(0.0, 0.7, 1 - age)
            presence *= ti.min(depth / first[3] - 0.3, 1.0) * transmittance(
                air, away.normalized(), away.norm()
            )
            level = ti.min(ti.max(0.5 * look.texels * ti.rsqrt(area), 1.0), look.texels)
            sprites.tiles.windows[rank] = _window(view, first.xy, axes)
            sprites.rows[ROWS * rank] = first
            sprites.rows[ROWS * rank + 1] = vec4(axes[3], -axes[2], -axes[1], axes[0]) / area
            sprites.rows[ROWS * rank + 2] = vec4(look.first + age * (look.last - look.first), look.opacity)
            sprites.rows[ROWS * rank + 3] = vec4(look.colour * look.opacity, look.heat)
            sprites.rows[ROWS * rank + 4] = vec4(look.texture, ti.log(level) / ti.log(2.0), presence, 0.0)
    mark_tiles(sprites.tiles)


@func
def _is_lit(sprites: Sprites, i: int) -> int:
    lit = 0
    if sprites.tiles.windows[i][2] >= 0:
        lit = sprites.rows[ROWS * i + 3].xyz.max() > 0
    return lit


@func
def _point_of(view: View, sprites: Sprites, i: int, local: Vec2) -> Wide:
    first, m = sprites.rows[ROWS * i], sprites.rows[ROWS * i + 1]
    at = first.xy + vec2(m[3] * local[0] - m[1] * local[1], m[0] * local[1] - m[2] * local[0]) / m.xy.cross(
        m.zw
    )
    return view.projection.eye + first[2] * (view.corner + at[0] * view.step_x + at[1] * view.step_y)


@long_kernel
def light_sprites(
    words: Array, light: Buffer, view: View, direct: Direct, ambient: Ambient, sprites: Sprites
) -> None:
    glance(ambient, words, light)
    for i in range(sprites.tiles.count):
        if _is_lit(sprites, i):
            point, total = _point_of(view, sprites, i, vec2(0.0)), vec3(0.0)
            for side in range(6):
                way = ti.select(ti.Vector([0, 1, 2]) == side >> 1, 1.0 - 2 * (side & 1), 0.0)
                total += ambient_from(ambient, point, vec3(0.0), way, 1.0)
            sprites.rows[ROWS * i + 5] = vec4(total / 6, 0.0)
    for texel in range(sprites.tiles.count * GRID * GRID):
        i, total = texel // (GRID * GRID), vec3(0.0)
        if _is_lit(sprites, i):
            point = _point_of(
                view, sprites, i, (vec2(texel % GRID, texel // GRID % GRID) + 0.5) * (2 / GRID) - 1
            )
            way, cell = (point - view.projection.eye).normalized(), cell_at(direct.table, point)
            for nth in range(SUN, lamps_in(direct.table, cell)):
                to, arriving = light_from(direct, cell, nth, point, vec3(0.0), 0.0)
                total += phase(_ANISOTROPY, way.dot(to)) * arriving
            total = (total + sprites.rows[ROWS * i + 5].xyz) * sprites.rows[ROWS * i + 3].xyz
        sprites.lights.pixels[texel] = total


@func
def _cover(sprites: Sprites, i: int, at: Vec2, depth: float) -> tuple[Vec4, Vec2]:
    """A sprite's texel and the place on it. It fades over its radius as it nears a surface."""
    first, m, texel = sprites.rows[ROWS * i], sprites.rows[ROWS * i + 1], vec4(0.0)
    local = vec2(m.xy.dot(at - first.xy), m.zw.dot(at - first.xy))
    if ti.abs(local).max() < 1 and first[2] < depth:
        texture, level, presence, _ = sprites.rows[ROWS * i + 4]
        texel = sample_level(sprites.textures, int(texture), 0.5 * local + 0.5, int(level))
        texel[3] *= presence * ti.min(depth - first[2], first[3]) / first[3]
    return texel, local


@long_kernel
def blend_sprites(
    words: Array, depths: Depths, sprites: Sprites, panes: Panes, channels: Static, layers: Buffer
) -> None:
    """`layers` gets their light and what they let through; with 8 channels, before glass and then behind."""
    fill_depths(words, depths)
    for pixel in range(layers.width * layers.height):
        front, back, pane = vec4(0.0, 0.0, 0.0, 1.0), vec4(0.0, 0.0, 0.0, 1.0), FAR
        if panes.through.width:
            x, y = ti.cast(place_in(depths.full, layers, pixel), int)
            pane = panes.through.pixels[y * depths.full.width + x][3]
        i = next_item(sprites.tiles, pixel, 0)
        while i < sprites.tiles.count and front[3] > 1e-3:
            texel, local = _cover(sprites, i, place_of(layers, pixel), depths.small.pixels[pixel])
            if texel[3] > 0:
                at = ti.min(ti.max((local + 1) * (GRID / 2) - 0.5, 0.0), GRID - 1.0) + vec2(0, GRID * i)
                own = sprites.rows[ROWS * i + 2]
                added = texel[3] * vec4(texel.xyz * (own.xyz + bilinear(sprites.lights, at)), -own[3])
                if sprites.rows[ROWS * i][2] < pane:
                    front += front[3] * added
                else:
                    back += back[3] * added
            i = next_item(sprites.tiles, pixel, i + 1)
        both = ti.Vector([front[0], front[1], front[2], front[3], back[0], back[1], back[2], back[3]])
        layers.pixels[pixel] = both[:channels]


@kernel
def lay_over(light: Buffer, layers: Buffer, panes: Panes, result: Buffer) -> None:
    for pixel in range(light.width * light.height):
        colour, both = light.pixels[pixel], layers.pixels[pixel]
        if ti.static(both.n == 8):
            own = panes.own.pixels[pixel]
            colour = own + both[7] * (colour - own) + panes.through.pixels[pixel].xyz * both[4:7]
        result.pixels[pixel] = both[0:3] + both[3] * colour


@kernel
def mask_heat(words: Array, depths: Depths, sprites: Sprites, mask: Buffer) -> None:
    fill_depths(words, depths)
    for pixel in range(mask.width * mask.height):
        i, heat = next_item(sprites.tiles, pixel, 0), 0.0
        while i < sprites.tiles.count and heat < 1:
            first, m = sprites.rows[ROWS * i], sprites.rows[ROWS * i + 1]
            away = place_of(mask, pixel) - first.xy
            share = ti.max(1 - vec2(m.xy.dot(away), m.zw.dot(away)).norm_sqr(), 0.0)
            if first[2] < depths.small.pixels[pixel]:
                heat += share * sprites.rows[ROWS * i + 3][3] * ti.sqrt(sprites.rows[ROWS * i + 4][2])
            i = next_item(sprites.tiles, pixel, i + 1)
        mask.pixels[pixel] = ti.min(heat, 1.0)
