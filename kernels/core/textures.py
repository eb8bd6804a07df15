"""Mip-mapped RGBA8 textures, all in one array."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.launch import func, kernel
from kernels.runtime import Vec2, Vec3, Vec4, ti, vec2, vec4

REPEAT, CLAMP, MIRROR = range(3)
NO_TEXTURE = -1

# The columns of `Textures.table`. Where each level's texels begin follows from LEVEL_STARTS on.
WIDTH, HEIGHT, LEVELS, WRAP_U, WRAP_V, NEAREST, SRGB, UV_SET, LEVEL_STARTS = range(9)
COLUMNS = 25


@dataclass
class Textures:
    texels: Array  # a word each, red lowest
    table: Array  # COLUMNS integers for each texture
    uv_transforms: Array  # six numbers for each texture
    decode: Array  # the value of each byte: 256 linear, then 256 sRGB


@func
def _texel(textures: Textures, place: int, srgb: int) -> Vec4:
    word = textures.texels[place]
    decode, curve = textures.decode, srgb << 8
    return vec4(
        decode[curve + (word & 255)],
        decode[curve + ((word >> 8) & 255)],
        decode[curve + ((word >> 16) & 255)],
        decode[(word >> 24) & 255],
    )


@func
def _neighbours(u: float, size: int, wrap: int, nearest: int) -> tuple[int, int, float]:
    """The texels on either side of a coordinate, and the second one's weight."""
    if wrap == REPEAT:
        u -= ti.floor(u)
    elif wrap == MIRROR:
        u = 1 - ti.abs(u - 2 * ti.floor(0.5 * u) - 1)
    x = ti.min(ti.max(u, 0.0), 1.0) * size + 0.5
    second = int(x)
    weight = x - second
    if nearest:
        weight = ti.select(weight < 0.5, 0.0, 1.0)
    first = ti.select(second > 0, second - 1, ti.select(wrap == REPEAT, size - 1, 0))
    return first, ti.select(second < size, second, ti.select(wrap == REPEAT, 0, size - 1)), weight


@func
def sample_level(textures: Textures, texture: int, uv: Vec2, level: int) -> Vec4:
    """Linear RGBA, filtered bilinearly after decoding."""
    table, row = textures.table, texture * COLUMNS
    matrix, at = textures.uv_transforms, 6 * texture
    u = matrix[at] * uv[0] + matrix[at + 1] * uv[1] + matrix[at + 2]
    v = matrix[at + 3] * uv[0] + matrix[at + 4] * uv[1] + matrix[at + 5]
    width, height = ti.max(table[row + WIDTH] >> level, 1), ti.max(table[row + HEIGHT] >> level, 1)
    nearest = ti.select(level == 0, table[row + NEAREST], 0)
    left, right, across = _neighbours(u, width, table[row + WRAP_U], nearest)
    top, bottom, down = _neighbours(v, height, table[row + WRAP_V], nearest)
    start, srgb = table[row + LEVEL_STARTS + level], table[row + SRGB]
    value = vec4(0.0)
    for corner in range(4):
        x, y = corner & 1, corner >> 1
        place = start + ti.select(y, bottom, top) * width + ti.select(x, right, left)
        value += (
            ti.select(x, across, 1 - across) * ti.select(y, down, 1 - down) * _texel(textures, place, srgb)
        )
    return value


@func
def sample_texture(textures: Textures, texture: int, uv: Vec2, footprint: float) -> Vec4:
    """Trilinear filtering over a footprint, given as an area in UV space."""
    table, row = textures.table, texture * COLUMNS
    matrix, at = textures.uv_transforms, 6 * texture
    stretch = ti.abs(matrix[at] * matrix[at + 4] - matrix[at + 1] * matrix[at + 3])
    texels = footprint * stretch * table[row + WIDTH] * table[row + HEIGHT]
    level = ti.min(ti.log(ti.max(texels, 1.0)) * 0.72134752, table[row + LEVELS] - 1.0)  # half of log2
    finer = int(level)
    value = vec4(0.0)
    for tap in range(finer, finer + ti.select(level > finer, 2, 1)):
        value += (1 - ti.abs(level - tap)) * sample_level(textures, texture, uv, tap)
    return value


@func
def uv_set(textures: Textures, texture: int) -> int:
    return textures.table[texture * COLUMNS + UV_SET]


@func
def uv_step(textures: Textures, texture: int, step: Vec2) -> Vec2:
    """A difference of UVs, in the texture's own coordinates."""
    matrix, at = textures.uv_transforms, 6 * texture
    return vec2(
        matrix[at] * step[0] + matrix[at + 1] * step[1], matrix[at + 3] * step[0] + matrix[at + 4] * step[1]
    )


@func
def encode_srgb(linear: float) -> float:
    return ti.select(linear > 0.0031308, 1.055 * ti.max(linear, 1e-9) ** (1 / 2.4) - 0.055, 12.92 * linear)


@kernel
def build_mip(textures: Textures, texture: int, level: int, width: int, height: int, cut_out: int) -> None:
    """Average the level above by area, in linear light. With `cut_out`, clear texels lend no colour."""
    for place in range(width * height):
        table, row = textures.table, texture * COLUMNS
        wide, high = (
            ti.max(table[row + WIDTH] >> (level - 1), 1),
            ti.max(table[row + HEIGHT] >> (level - 1), 1),
        )
        scale = vec2(wide / width, high / height)
        low = vec2(place % width, place // width) * scale
        end = low + scale
        total, weight = vec4(0.0), 0.0
        for y in range(int(low[1]), ti.min(int(ti.ceil(end[1])), high)):
            for x in range(int(low[0]), ti.min(int(ti.ceil(end[0])), wide)):
                overlap = ti.min(vec2(x, y) + 1, end) - ti.max(vec2(x, y), low)
                texel = _texel(
                    textures, table[row + LEVEL_STARTS + level - 1] + y * wide + x, table[row + SRGB]
                )
                area = overlap[0] * overlap[1]
                share = area * ti.select(cut_out, texel[3] + 1e-4, 1.0)
                total += vec4(texel.rgb * share, texel[3] * area)
                weight += share
        alpha = int(total[3] / (scale[0] * scale[1]) * 255 + 0.5)
        word = _colour_word(total.rgb / weight, table[row + SRGB]) | alpha << 24
        textures.texels[table[row + LEVEL_STARTS + level] + place] = word


@func
def _colour_word(colour: Vec3, srgb: int) -> int:
    word = 0
    for channel in ti.static(range(3)):
        word |= int(ti.select(srgb, encode_srgb(colour[channel]), colour[channel]) * 255 + 0.5) << (
            8 * channel
        )
    return word


@kernel
def sharpen_mip(
    textures: Textures,
    texture: int,
    level: int,
    width: int,
    height: int,
    cut_out: int,
    amount: float,
    words: Array,
) -> None:
    """An unsharp mask in linear light, against the four neighbours. Alpha stays, and so does coverage."""
    for place in range(width * height):
        table, row = textures.table, texture * COLUMNS
        start, srgb = table[row + LEVEL_STARTS + level], table[row + SRGB]
        own, size = _texel(textures, start + place, srgb), ti.Vector([width, height])
        repeats, colour = ti.Vector([table[row + WRAP_U], table[row + WRAP_V]]) == REPEAT, own.rgb
        for k in range(4):
            at = ti.Vector([place % width, place // width]) + (2 * (k & 1) - 1) * ti.Vector(
                [k >> 1, 1 - (k >> 1)]
            )
            at = ti.select(repeats, at % size, ti.min(ti.max(at, 0), size - 1))
            other = _texel(textures, start + at[1] * width + at[0], srgb)
            colour += 0.25 * amount * ti.select(cut_out, other[3], 1.0) * (own.rgb - other.rgb)
        alpha = textures.texels[start + place] >> 24 << 24
        words[place] = _colour_word(ti.min(ti.max(colour, 0.0), 1.0), srgb) | alpha
