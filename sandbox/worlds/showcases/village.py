"""A village street at dusk, after rain."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from sandbox.scene.camera import Camera
from sandbox.scene.effects import Fog, Water, smoke
from sandbox.scene.light import Light
from sandbox.scene.lighting import Lighting
from sandbox.scene.maths import directions
from sandbox.scene.showcase import Showcase
from sandbox.worlds import houses, patterns, props, towers
from sandbox.worlds.chance import ramp
from sandbox.worlds.plants import Flora
from sandbox.worlds.shapes import at, box, unit
from sandbox.worlds.showcases.stage import Stage
from sandbox.worlds.solids import beam, carved

_SUN = (-0.075, 0.085, -1.0)
_LAMPLIGHT = np.array([1.0, 0.52, 0.19])
# Each house's place, turn and storeys, and the storeys in which a lamp burns.
_HOUSES = (
    (-9.9, -3.6, 70, 2, (0, 1)),
    (-8.8, -17.5, 80, 1, (0,)),
    (-10.5, -29, 80, 2, (1,)),
    (10.4, -4.6, 292, 2, (0, 1)),
    (8.6, -18.5, 283, 2, (0, 1)),
    (13, -31, 290, 1, ()),
    (-1.5, -60, 8, 1, (0,)),
    (-17, -44, 50, 1, ()),
)


def build() -> Showcase:
    stage = Stage("village", 3)
    p = stage.palette
    wet = replace(p.cobbles, diffuse=(0.2, 0.19, 0.18), specular=(0.04,) * 3, roughness=0.42)
    stage.build("street", carved([((-14, -0.3, -50), (14, 0, 14), wet)], 1.9), tags="terrain")
    grass = replace(p.ground, diffuse=(0.08, 0.12, 0.04))
    stage.build("meadow", [box((-90, -0.4, -110), (90, -0.03, 40), grass)], tags="terrain")
    _buildings(stage)
    _clutter(stage)
    for x, z, turn in ((4.3, -2, 180), (-3.7, -9.5, 0), (3.0, -23, 180), (-4.2, -34, 0)):
        _lantern(stage, at(x, 0, z, turn))
    stage.effects += [
        Fog(density=0.004, height=9, radiance=(0.13, 0.1, 0.15), colour=(1, 0.6, 0.35)),
        Water((0.6, 0, 1.5), size=(7, 8), rain=1.5, strength=0.8, wavelength=0.12),
        Water((-0.6, 0, -9), size=(4.5, 9), rain=0.3, strength=0.35, wavelength=0.15),
    ]
    camera = Camera((-0.6, 1.3, 8), (0.9, 4.4, -20), 48)
    lighting = Lighting(_SUN, 0.5, _dusk())
    return stage.shown(camera, (0.4, 1.7, 1.5), lighting, frame="metro", exposure=0.8)


def _buildings(stage: Stage) -> None:
    p, random = stage.palette, stage.random
    for i, (x, z, turn, storeys, lit) in enumerate(_HOUSES):
        house, place = houses.house(f"house {i + 1}", storeys, p, random), at(x, 0, z, turn)
        stage.put(house.mesh, place, tags="building")
        for storey in lit:
            lamp = place @ (0, 2 + storey * houses.STOREY, house.half_z - 1.7, 1)
            stage.lights.append(Light("point", 14 * _LAMPLIGHT, lamp[:3], range=9))
        if i in (1, 4):
            top = house.mesh.positions[house.mesh.positions[:, 1].argmax()]
            plume = {"rate": 9, "life": 8, "size": (0.4, 2.6), "gravity": (0.16, 0.2, 0), "opacity": 0.2}
            stage.effects.append(smoke((place @ (*top, 1))[:3], seed=i, **plume))
    stage.put(towers.belfry("belfry", p, random), at(5.2, 0, -44, -18, scale=0.78), tags="building tower")


def _clutter(stage: Stage) -> None:
    p, flora = stage.palette, Flora(stage.chance, stage.palette)
    stage.put(props.cart(p), at(-3.7, 0, -1.2, 140))
    stage.put(props.barrel(p), at(5.3, 0, -0.3), at(5.4, 0, -1.2), at(-4.3, 0, -12), at(3.7, 0, -14.5))
    stage.put(props.crate(p), at(5.6, 0, 0.7, 20), at(3.8, 0, -15.5, 50))
    stage.put(props.stall("stall", p.cloths[2], p), at(-3.9, 0, -22.5, 70))
    stage.put(props.bench(p), at(5.3, 0, -6, 292))
    stage.put(props.bunting(p), at(-0.3, 0, -12.2, 4))
    stage.put(props.fountain(p), at(0.5, 0, -33))
    stage.put(flora.roses, at(4.8, 0, -11.7, scale=0.8), at(-4.7, 0, -9.6, scale=0.7), tags="foliage")
    stage.put(flora.poplar[0], at(-13, 0, -58), at(13, 0, -52, 90), at(17, 0, -60, 40), tags="foliage tree")
    stage.put(flora.maple[0], at(-9.5, 0, -66, scale=0.7), at(6, 0, -70, 90), tags="foliage tree")


def _lantern(stage: Stage, place: np.ndarray) -> None:
    """It hangs from an arm, so that nothing stands between its light and the street."""
    p = stage.palette
    bars = [
        ((0, -0.1, 0), (0, 3.9, 0), 0.13),
        ((-0.15, 3.7, 0), (1, 3.7, 0), 0.09),
        ((0, 3.1, 0), (0.6, 3.7, 0), 0.06),
    ]
    stage.build("lamp post", [beam(a, b, width, width, p.timber) for a, b, width in bars], place, tags="prop")
    stage.put(props.ceiling_lamp(p), place @ at(0.85, 3.66, scale=1.15), tags="prop lamp")
    stage.lights.append(Light("point", 13 * _LAMPLIGHT, (place @ (0.85, 2.72, 0, 1))[:3], range=14))


def _dusk() -> np.ndarray:
    """A sky map: an afterglow around the sun, under the last of the rain clouds."""
    rows = 512
    elevation, azimuth = (np.mgrid[:rows, : 2 * rows] + 0.5) * np.pi / rows
    way = directions(-azimuth, np.pi / 2 - elevation)
    up, near = np.abs(way[..., 1:2]), (way @ unit(np.array(_SUN)))[..., None] - 1
    sky = (0.035, 0.065, 0.17) + np.exp(-4 * up) * (0.1, 0.08, 0.09)
    sky += np.exp(2.5 * near - 6 * up) * (1.5, 0.42, 0.05) + np.exp(160 * near) * (2.2, 1.1, 0.3)
    # Clouds lie on a plane, so they flatten towards the horizon.
    plane = (56, 102) * way[..., ::2] / (up + 0.16)
    cover = ndimage.map_coordinates(patterns.noise(512, 5, 1.7), plane.T, order=1, mode="grid-wrap").T[
        ..., None
    ]
    cloud = (0.05, 0.05, 0.085) + np.exp(2 * near - 3 * up) * ramp(cover, 1.5, 0) * (1.1, 0.3, 0.13)
    return sky + 0.85 * ramp(cover, -0.1, 0.7) * ramp(up, 0.04, 0.2) * (cloud - sky)
