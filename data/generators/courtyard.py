"""Writes data/courtyard.glb. It is composed for a sun towards (0.5, 0.75, 0.43), and holds no lights."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from data.generators import palette, props
from data.generators.cloister import BACK, BAY, HALF, RAIL, SPRING, STEP, UPPER_FLOOR, building
from data.generators.glb import Part, Placed, encode_glb
from sandbox.scene.camera import Camera
from sandbox.worlds.shapes import at, unit

CAMERA = Camera(eye=(-7.75, 1.5, 4.0), target=(-2.6, 1.85, -4.6), fov=56)


def furniture() -> Iterator[Placed]:
    red, blue = props.banner(palette.RED_CLOTH), props.banner(palette.BLUE_CLOTH)
    lantern, bench, jar = props.lantern(), props.bench(), props.jar()
    yield props.fountain(), at()
    for turn in range(0, 360, 90):
        wing = at(turn=turn) @ at(z=-HALF)
        for x, banner in zip(BAY * np.arange(-1.5, 2), (blue, red, red, blue), strict=True):
            yield banner, wing @ at(x, RAIL - 0.02, 0.42, scale=0.9)
        yield from ((lantern, wing @ at(x, SPRING + BAY / 2, -BAY / 2)) for x in (-2 * BAY, 0, 2 * BAY))
        yield from ((bench, wing @ at(x, STEP, HALF - BACK + 0.35)) for x in (-BAY, BAY))
        yield jar, wing @ at(1.8 * BAY, STEP, HALF - BACK + 0.5)


def plants() -> Iterator[Placed]:
    random = np.random.default_rng(1)
    leaves, blossom = props.foliage("leaves", palette.LEAVES, 1), props.foliage("blossom", palette.BLOSSOM, 2)
    pot, orange = props.pot(), props.orange()
    tree, tips = props.tree()

    def clump(part: Part, centre: np.ndarray, scale: float) -> Placed:
        x, y, z = centre
        return part, at(x, y, z, turn=random.uniform(0, 360), tilt=random.uniform(-25, 25), scale=scale)

    foot = np.array([-2.0, 0, -2.9])
    yield tree, at(*foot)
    for tip in tips + foot:
        yield clump(leaves, tip, random.uniform(0.85, 1.1))
        for offset in 0.42 * unit(random.normal(size=(3, 3)) - (0, 0.5, 0)):
            yield orange, at(*(tip + offset))

    pots = [
        (blossom, -5.3, 0.5, 0.9),
        (leaves, -5.72, -1.45, 0.9),
        (blossom, -1.3, -5.6, 1),
        (leaves, 1.3, -5.6, 1),
        (blossom, 0.7, -3.4, 1),
        (leaves, 5.6, -1.3, 1),
        (blossom, 5.6, 1.3, 1),
    ]
    for plant, x, z, scale in pots:
        yield pot, at(x, 0, z, scale=scale)
        yield clump(plant, np.array([x, 0.8 * scale, z]), 0.8 * scale)

    # Bougainvillea trails from the balcony before the camera, to dapple the gallery's pools of sun.
    for z, length in ((-0.4, 3), (-2.3, 2)):
        for i in range(length):
            centre = np.array([0.5 - HALF, UPPER_FLOOR - 0.36 * i, z]) + random.normal(0, 0.05, 3)
            yield clump(blossom, centre, 0.7 - 0.09 * i)


def encode() -> bytes:
    return encode_glb([*building(), *furniture(), *plants()], CAMERA)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "courtyard.glb").write_bytes(encode())
