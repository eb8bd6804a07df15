"""Functions of direction: octahedral maps, whose middle looks up, and three bands of spherical harmonics."""

from kernels.core.vectors import PI
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3

TERMS = 9
# The square of each term's normalising factor, times 4 pi.
_NORMS = (1, 3, 3, 3, 15, 15, 15, 1.25, 3.75)


@func
def direction_at(at: Vec2, side: int) -> tuple[Vec3, float]:
    """For a place in a map, from 0 to `side`: the direction, and the solid angle of a texel there."""
    p = at * (2 / side) - 1
    up = 1 - ti.abs(p[0]) - ti.abs(p[1])
    p -= ti.select(p >= 0, 1.0, -1.0) * ti.max(-up, 0.0)
    scale = ti.rsqrt(p.norm_sqr() + up * up)
    return vec3(p[0], up, p[1]) * scale, 4 * scale * scale * scale / (side * side)


@func
def texel_direction(texel: int, side: int) -> tuple[Vec3, float]:
    direction, angle = direction_at(vec2(texel % side, texel // side) + 0.5, side)
    return direction, angle


@func
def place_of(direction: Vec3, side: int) -> Vec2:
    """The direction may have any length."""
    p = direction / (ti.abs(direction).sum() + 1e-30)
    return (p.xz + ti.select(p.xz >= 0, 1.0, -1.0) * ti.max(-p[1], 0.0) + 1) * (0.5 * side)


@func
def nearest_texel(direction: Vec3, side: int) -> int:
    at = ti.min(ti.max(int(place_of(direction, side)), 0), side - 1)
    return at[1] * side + at[0]


@func
def four_texels(direction: Vec3, side: int) -> tuple[Wide, Wide]:
    """Those around a direction, and their bilinear weights. Beyond an edge lies that edge, reversed."""
    at = place_of(direction, side) + 0.5
    high = ti.min(ti.max(int(at), 0), side)
    right, down = at - high
    texels = (high[1] - 1) * side + high[0] - 1 + ti.Vector([0, 1, side, side + 1])
    if high.min() == 0 or high.max() == side:
        for corner in ti.static(range(4)):
            x, y = high[0] - 1 + corner % 2, high[1] - 1 + corner // 2
            inner_x, inner_y = ti.min(ti.max(x, 0), side - 1), ti.min(ti.max(y, 0), side - 1)
            row = ti.select(x == inner_x, inner_y, side - 1 - inner_y)
            texels[corner] = row * side + ti.select(y == inner_y, inner_x, side - 1 - inner_x)
    return texels, ti.Vector([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down])


@func
def _terms(d: Vec3) -> Wide:
    x, y, z = d
    return ti.Vector([1.0, x, y, z, x * y, y * z, x * z, 3 * y * y - 1, x * x - z * z])


@func
def projection(direction: Vec3) -> Wide:
    """What a radiance of 1 over a unit of solid angle adds to each coefficient. The first is the mean."""
    return _terms(direction) * ti.Vector(_NORMS) / (4 * PI)


@func
def lobe(direction: Vec3, roughness: float) -> Wide:
    """Each coefficient's weight in the mean radiance over a lobe. At a roughness of 1 it is the cosine's."""
    alpha = roughness * roughness
    first, second = 0.9 + (2 / 3 - 0.9) * alpha, 0.6 + (0.25 - 0.6) * alpha  # any sharper would ring
    return _terms(direction) * ti.Vector([1.0, first, first, first, second, second, second, second, second])
