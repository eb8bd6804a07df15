"""Particles. Each is simulated from its birth in each frame, so no frame depends on those before it."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.random import mix, unit
from kernels.core.vectors import on_circle, tangents
from kernels.effects.clock import Clock, count_at, turns_at
from kernels.effects.records import Record
from kernels.launch import func, long_kernel
from kernels.runtime import Vec3, Wide, Word, ti, vec3, vec4

# The motion is in the emitter's own space, whose axes are `x`, `y` and `z`.
MOTION = Record(
    **{"centre": 3, "x": 3, "y": 3, "z": 3, "direction": 3, "gravity": 3},
    **dict.fromkeys(("rate", "life", "radius", "speed", "cone", "variety", "drag", "turbulence"), 1),
    **dict.fromkeys(("eddy", "floor", "seed"), 1),
)
_STEPS = 24  # in a whole life


@dataclass
class Swarm:
    count: int
    slots: Array  # for each: its emitter, and how many of that one's are younger
    places: Array  # and the share of its life that is gone, which is 1 or more once it is dead
    velocities: Array  # and a random number that it keeps


@func
def _in_cone(axis: Vec3, least_cosine: float, key: Word) -> Vec3:
    x, y = tangents(axis)
    cosine = 1 + (least_cosine - 1) * unit(key)
    around = on_circle(unit(mix(key, 1))) * ti.sqrt(ti.max(1 - cosine * cosine, 0.0))
    return cosine * axis + around[0] * x + around[1] * y


@func
def _eddies(at: Vec3, turn: float) -> Vec3:
    """Arnold, Beltrami and Childress's flow, which neither gathers nor spreads what it carries."""
    x, y, z = [on_circle((at[k] + (k + 1) * turn) % 1) for k in ti.static(range(3))]
    return 0.577 * vec3(z[1] + y[0], x[1] + z[0], y[1] + x[0])


@func
def _fly(e: Wide, place: Vec3, velocity: Vec3, seconds: float) -> tuple[Vec3, Vec3]:
    """Exactly, under gravity and drag."""
    k = e.drag * seconds
    second = ti.select(k < 0.1, 0.5 - k * (1 / 6 - k / 24), (k - 1 + ti.exp(-k)) / ti.max(k, 0.1) ** 2)
    first = 1 - k * second
    place += seconds * (first * velocity + seconds * second * e.gravity)
    return place, (1 - k * first) * velocity + seconds * first * e.gravity


@long_kernel
def simulate_particles(table: Array, clock: Clock, swarm: Swarm) -> None:
    for i in range(swarm.count):
        emitter, younger = swarm.slots[i]
        e = MOTION.at(table, emitter)
        number = ti.cast(ti.floor(count_at(clock, e.rate), ti.i64) - younger, ti.i32)
        key, age = mix(mix(int(e.seed), emitter), number), (turns_at(clock, e.rate) + younger) / e.rate
        life, step = e.life * (1 - e.variety * unit(mix(key, 1))), e.life / _STEPS
        place = e.radius * unit(mix(key, 2)) ** (1 / 3) * _in_cone(e.direction, -1.0, mix(key, 3))
        velocity = e.speed * (1 - e.variety * unit(mix(key, 4))) * _in_cone(e.direction, e.cone, mix(key, 5))
        churn = 0.2 * e.turbulence / e.eddy  # turns a second
        born = turns_at(clock, churn) - churn * age
        for done in range(ti.select(age < life, int(age / step) + 1, 0)):
            seconds = ti.min(age - done * step, step)
            drift = e.turbulence * _eddies(place / e.eddy, born + churn * done * step)
            place, velocity = _fly(e, place, velocity, seconds)
            place += seconds * drift
            if place[1] < -e.floor:
                place[1] = -e.floor - 0.5 * (place[1] + e.floor)
                velocity = 0.5 * vec3(velocity[0], ti.abs(velocity[1]), velocity[2])
        axes = ti.Matrix.cols([e.x, e.y, e.z])
        swarm.places[i] = vec4(e.centre + axes @ place, age / life)
        swarm.velocities[i] = vec4(axes @ velocity, unit(mix(key, 6)))
