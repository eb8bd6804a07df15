"""A dungeon from above, where a mage is casting."""

from dataclasses import replace

import numpy as np

from sandbox.scene.camera import Camera, Point
from sandbox.scene.effects import Decal, Emitter, Fog, Glow, GroundEffect, fire, sparks
from sandbox.scene.light import Light
from sandbox.scene.lighting import Lighting
from sandbox.scene.material import Material
from sandbox.scene.showcase import Showcase
from sandbox.worlds import props
from sandbox.worlds.shapes import at, ball, box, lathe, moved, prism, tube
from sandbox.worlds.showcases import stonework
from sandbox.worlds.showcases.figures import figure
from sandbox.worlds.showcases.stage import Stage
from sandbox.worlds.solids import all_moved

_WALL = -6.0  # the two walls that are in sight stand at this X and this Z
_MAGE, _ALTAR = (-0.2, 0.0, 2.4), (0.9, 0.0, -2.7)
_HEART = (_ALTAR[0], 1.9, _ALTAR[2])  # of the crystal that floats over it
_FIRELIGHT = np.array([1.0, 0.42, 0.11])


def build() -> Showcase:
    stage = Stage("dungeon", 2)
    stone = replace(stage.palette.rock, diffuse=(0.5, 0.49, 0.47), normal_scale=0.5)
    _hall(stage, stone)
    _furniture(stage, stone)
    for x, z in ((-4.6, -4.4), (-4.7, 3.6), (5.0, -4.4)):
        _brazier(stage, x, z)
    _mage(stage)
    _altar(stage, stone)
    cultist = figure((0.09, 0.13, 0.12), (-0.3, 1.3, 0.45))
    stage.build(
        "cultist", cultist, at(3.1, 0, -0.5, 290, scale=1.15), at(-2.3, 0, -2.6, 30, scale=1.15), tags="prop"
    )
    stage.effects.append(Fog(density=0.12, height=0.5, radiance=(0.004, 0.012, 0.02)))
    camera = Camera((8.8, 11.6, 8.6), (-0.4, 0.5, -0.6), 31)
    lighting = Lighting((-0.75, 1, 0.6), 0.42, (0.008, 0.02, 0.04))
    return stage.shown(camera, (5, 11.2, 10.6), lighting, frame="diablo", exposure=0.4, bounces=1)


def _hall(stage: Stage, stone: Material) -> None:
    p, random = stage.palette, stage.random
    stage.build("earth", [box((-24, -0.5, -24), (13, -0.06, 13), replace(p.ground, diffuse=(0.03,) * 3))])
    # Each instance has its own choice of lamps, so the floor is in parts.
    for x, z in np.ndindex(3, 3):
        stage.put(stonework.flagstones(6, 6, stone, random), at(6 * x - 3.4, 0, 6 * z - 3.4), tags="terrain")
    for frame in (at(0, 0, _WALL), at(_WALL, 0, 0, 90) @ at(turn=180)):
        for middle, length in ((-4.4, 4.2), (6.5, 9.6)):
            wall = stonework.coursed(length, lambda x: 3.2 + 0.5 * np.sin(1.3 * x), stone, random)
            stage.put(wall, frame @ at(middle), tags="building")
        gate = stonework.arched(4, 3.6, 0.8, [(0, 1.15, 0, 1.7)], (p.masonry, stone), random)
        bars = [tube([(0, 0, z), (0, 2.9, z)], 0.03, p.iron) for z in np.linspace(-1, 1, 9)]
        bars += [tube([(0, y, -1.2), (0, y, 1.2)], 0.035, p.iron) for y in (0.6, 1.7)]
        stage.build("gate", gate + bars, frame @ at(-0.3, turn=90))
    places = [at(x, 0, z) for u in (-2.4, 2.3, 7) for x, z in ((u, _WALL + 0.7), (_WALL + 0.7, u))]
    stage.build("column", stonework.column(3.7, 0.33, stone), *places)
    stage.lights.append(Light("point", (0.6, 5, 2.2), (_WALL - 1.2, 1.2, -0.3), range=6))
    stage.effects.append(Glow((_WALL - 0.8, 0.7, -0.3), size=(3, 2.6, 3.4), emission=(0.02, 0.22, 0.09)))


def _furniture(stage: Stage, stone: Material) -> None:
    p, random = stage.palette, stage.random
    for x, z in ((-4.6, 1.6), (3.6, -3.9), (2.3, 4.0), (-1.6, -4.2)):
        stage.put(stonework.rubble(22, 0.9, stone, random), at(x, 0, z))
    sizes = [(1.25, 0.2, 2.4), (1, 0.6, 2.15), (1.15, 0.18, 2.3), (0.5, 0.12, 1.6)]
    tomb = stonework.stones(
        [at(y=0.1), at(y=0.5), at(0.1, 0.88, 0, 7), at(0.1, 1, 0, 7)], sizes, stone, random
    )
    stage.put(tomb, at(-3.2, 0, 5.4, 90), at(5.3, 0, -1.6))
    stage.put(props.barrel(p), at(-3.3, 0, -5), at(-5, 0, -3.3), at(6.2, 0, -5))
    stage.put(props.crate(p), at(-5, 0, 4.7, 20), at(3.7, 0, -5, 35))
    stage.effects += [
        Decal((-2.4, 0, -0.8), size=2.2, colour=(0.2, 0.012, 0.01)),
        Decal((2.9, 0, 2.0), size=2.4, texture="cracks", colour=0.01),
        Decal((-2.8, 0, 1.8), size=2, texture="scorch", colour=0.01),
    ]


def _brazier(stage: Stage, x: float, z: float) -> None:
    outline = [
        (0.3, -0.03),
        (0.26, 0.08),
        (0.07, 0.18),
        (0.06, 0.65),
        (0.3, 0.8),
        (0.42, 1.05),
        (0.37, 1.05),
        (0.33, 0.95),
    ]
    coals = lathe([(0.34, 0.95), (0, 1.02)], Material("coals", (0, 0, 0), (2.5, 0.5, 0.05)), 8)
    bowl = lathe(outline, Material("bronze", (0.14, 0.09, 0.05)), 12)
    stage.build("brazier", [bowl, coals], at(x, 0, z), tags="prop lamp")
    seed = len(stage.lights)
    stage.effects += [fire((x, 1.05, z), radius=0.2, size=(0.42, 0.12), life=1.1, rate=60, seed=seed)]
    stage.effects += [_motes((x, 1.4, z), 0.25, (14, 4, 0.5), 8)]
    stage.lights.append(Light("point", 7 * _FIRELIGHT, (x, 1.7, z), range=5.5))


def _motes(position: Point, radius: float, emission: Point, rate: float) -> Emitter:
    """Specks of light that drift upwards."""
    motion = {
        "speed": 0.7,
        "gravity": (0, 0.3, 0),
        "turbulence": 0.3,
        "life": 2.4,
        "rate": rate,
        "radius": radius,
    }
    look = {"size": (0.06, 0.025), "streak": 0.08, "emission": emission, "last_emission": None}
    return sparks(position, **motion, **look)


def _mage(stage: Stage) -> None:
    place, orb = at(*_MAGE, 140, scale=1.25), (-0.42, 1.95, 0.55)
    staff = tube([(-0.38, 0, 0.3), (-0.4, 1.2, 0.45), (-0.42, 1.88, 0.55)], 0.022, stage.palette.weathered)
    gem = moved(lathe(ball(0.07, 0, 6), Material("gem", (0, 0, 0), (3, 8, 16)), 8), at(*orb))
    stage.build("mage", [*figure((0.55, 0.05, 0.035), (-0.4, 1.2, 0.45)), staff, gem], place, tags="selected")
    tip = (place @ (*orb, 1))[:3]
    aim = _HEART - tip
    reach = float(np.linalg.norm(aim))
    bolt = {
        "rate": 260,
        "life": reach / 6,
        "speed": 6,
        "spread": 6,
        "gravity": (0, 0, 0),
        "drag": 0,
        "streak": 0.07,
    }
    stage.lights += [
        Light("point", (1.2, 3.2, 8), tip + 0.2 * aim, range=6),
        Light("point", (2.6, 2.3, 2), (_MAGE[0] + 1.2, 2.8, _MAGE[2] + 1.2), range=4),
    ]
    stage.effects += [
        GroundEffect(_MAGE, radius=2.0, emission=(0.1, 0.55, 2.2), depth=0.3),
        Glow(tip, size=1.0, emission=(0.25, 0.7, 1.8)),
        Glow(tip, shape="cone", direction=aim, size=(1.1, 1.2 * reach, 1.1), emission=(0.15, 0.5, 1.6)),
        sparks(
            tip, direction=aim, size=(0.05, 0.035), emission=(0.6, 2.5, 9), last_emission=(1.5, 1, 7), **bolt
        ),
        _motes((_MAGE[0], 0.3, _MAGE[2]), 1.6, (1, 4, 10), 30),
    ]


def _altar(stage: Stage, stone: Material) -> None:
    steps = [
        (1.5, -0.05),
        (1.5, 0.16),
        (1.1, 0.16),
        (1.1, 0.32),
        (0.55, 0.32),
        (0.4, 0.8),
        (0.55, 0.95),
        (0, 0.95),
    ]
    stage.build(
        "altar", [prism(steps, replace(stone, diffuse=(0.13, 0.12, 0.15)), 8, 2.2)], at(*_ALTAR), tags="prop"
    )
    glass = Material("crystal", (0.5, 0.45, 0.7), (0.05, 0.006, 0.16))
    shard = prism([(0, -0.6), (0.27, -0.1), (0.2, 0.4), (0, 0.8)], glass, 5)
    around = [at(turn=72 * i) @ at(0, -0.1, 0.7, 0, 20, 0.3) for i in range(5)]
    stage.build("crystal", all_moved([shard], at(), *around), at(*_HEART), tags="prop lamp")
    stage.lights.append(Light("point", (2.2, 0.5, 5.5), (_HEART[0] + 0.6, 2.1, _HEART[2] + 0.8), range=6))
    stage.effects += [
        GroundEffect(
            _ALTAR, radius=2.5, texture="runes", spin=-14, emission=(0.45, 0.05, 1.1), depth=0.25, pulse=0.7
        ),
        Glow(_HEART, size=2.6, emission=(0.15, 0.025, 0.4)),
        sparks(
            _HEART,
            spread=180,
            speed=4,
            gravity=(0, -3, 0),
            life=0.7,
            size=(0.05, 0.02),
            emission=(9, 3, 14),
            last_emission=(3, 0.3, 5),
            floor=1.9,
        ),
    ]
