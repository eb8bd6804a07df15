"""Lights that no ray can hit: points, spots, directional lights and unseen balls.

One is picked by what it gives at the point. A tree of boxes leads to a small group of neighbours (after Conty
Estevez and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting"), which are then weighed.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.vectors import on_circle
from kernels.launch import func
from kernels.runtime import FAR, Vec2, Vec3, Vec4, ti, vec3

MAX_RAYS = 4  # shadow rays to lamps from the visible surface; later surfaces have one
MAX_GROUP = 8
DIRECTIONAL = -1.0  # in place of a radius
_SHORT = 1 - 2.0**-14  # so that a surface does not shade a lamp that lies in it


@dataclass
class Lamps:
    count: int
    groups: int  # a power of two
    group_size: int
    # Three for each lamp: its position, or the direction towards it, and its radius; its intensity and
    # 1 / range; and the plane that gives the root of a spot's falloff from the direction towards it.
    rows: Array
    # Four for each node, of which n has 2n and 2n + 1 below it: the box's centre and the intensity within;
    # its half sides and the longest range; the intensity's centre and its variance; and the irradiance from
    # directional lights, and how evenly the lamps fill the box, up to 1.
    nodes: Array
    are_points: int  # true if none is a ball
    stamp: int  # differs once a lamp has changed


@func
def spot_share(cone: Vec4, direction: Vec3) -> float:
    """Of a lamp's light, for the direction towards it."""
    root = ti.min(ti.max(cone.xyz.dot(direction) + cone[3], 0.0), 1.0)
    return root * root


@func
def shine(lamps: Lamps, lamp: int, origin: Vec3, on_ball: Vec3) -> tuple[Vec3, float, Vec3]:
    """The direction, the distance, and the irradiance on a facing surface, as in KHR_lights_punctual."""
    place, power, cone = lamps.rows[3 * lamp], lamps.rows[3 * lamp + 1], lamps.rows[3 * lamp + 2]
    direction, distance, light = place.xyz, FAR, power.xyz
    if place[3] != DIRECTIONAL:
        reach = place.xyz + place[3] * on_ball - origin
        distance = ti.max(reach.norm(), 1e-18)
        direction, falloff = reach / distance, ti.max(distance, place[3], 1e-8)
        window = 1 - ti.min(distance * power[3], 1.0) ** 4
        light *= window * spot_share(cone, direction) / (falloff * falloff)
    return direction, distance, light


def facing(cosine: float) -> float:
    """Never nothing above the horizon, since a bent normal may catch light that grazes its surface."""
    return ti.select(cosine >= 0, ti.min(cosine, 1.0) + 0.05, 0.0)


@func
def _promise(lamps: Lamps, node: int, origin: Vec3, face: Vec3) -> float:
    """A guess at the light from a node's lamps, which is 0 only if there is none."""
    centre, half, weighted, rest = [lamps.nodes[4 * node + row] for row in ti.static(range(4))]
    reach = centre.xyz - origin
    gap = ti.max(ti.abs(reach) - half.xyz, 0.0).norm()
    distance = ti.sqrt(ti.max((weighted.xyz - origin).norm_sqr(), 0.75 * weighted[3], 1e-16))
    # Where lamps lie in clumps, the nearest clump gives the most, and it may be anywhere in the box.
    square = distance * (gap + rest[1] * (distance - gap))
    cosine = (face.dot(reach) + ti.abs(face).dot(half.xyz)) * ti.rsqrt(square)
    return ti.select(gap < half[3], centre[3] * facing(cosine) / square, 0.0) + rest[0]


@func
def _either(first: float, second: float, u: float) -> tuple[int, float, float]:
    """Whether the second of two weights is taken, the chance of that outcome, and a fresh uniform number."""
    share = ti.select(second > 0, first / ti.max(first + second, 1e-37), 1.0)
    taken = u >= share
    chance = ti.select(taken, 1 - share, share)
    return ti.select(taken, 1, 0), chance, ti.min((u - ti.select(taken, share, 0.0)) / chance, 1 - 1e-7)


@func
def pick_lamp(lamps: Lamps, origin: Vec3, face: Vec3, u: float) -> tuple[int, float, float]:
    """A lamp, its chance, and a fresh uniform number."""
    node, chance = 1, 1.0
    while node < lamps.groups:
        left, right = 0.0, 0.0
        for child in range(2 * node, 2 * node + 2):
            left, right = right, _promise(lamps, child, origin, face)
        second, step, u = _either(left, right, u)
        node, chance = 2 * node + second, chance * step
    first = (node - lamps.groups) * lamps.group_size
    lamp, total, within = first, 0.0, 1.0
    for other in range(first, first + lamps.group_size):
        direction, distance, light = shine(lamps, other, origin, vec3(0.0))
        weight = light.sum() * facing(face.dot(direction) + ti.max(lamps.rows[3 * other][3], 0.0) / distance)
        second, step, u = _either(total, weight, u)
        lamp, within = ti.select(second, other, lamp), ti.select(second, step, within * step)
        total += weight
    return lamp, chance * within, u


@func
def sample_lamp(
    lamps: Lamps, ray: int, rays: int, origin: Vec3, face: Vec3, random: Vec2
) -> tuple[Vec3, float, Vec3]:
    """As `shine`, for one of so many shadow rays. With enough of them, each lamp has its own.

    `face` is zero for a surface that takes light from both sides.
    """
    lamp, chance, u = ray, 1.0, random[0]
    if lamps.count > rays:
        lamp, chance, u = pick_lamp(lamps, origin, face, ti.min((ray + u) / rays, 1 - 1e-7))
        chance *= rays
    z = 1 - 2 * u
    on_ball = vec3(ti.sqrt(ti.max(1 - z * z, 0.0)) * on_circle(random[1]), z)
    direction, distance, light = shine(lamps, lamp, origin, on_ball)
    return direction, distance * _SHORT, light / ti.max(chance, 1e-20)
