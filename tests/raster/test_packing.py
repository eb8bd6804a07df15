"""Each packed channel comes back to within half a step."""

import numpy as np
import pytest

from kernels.arrays import Array
from kernels.launch import kernel
from kernels.raster import packing
from kernels.runtime import ti
from sandbox import Material, Mesh, Scene
from tests.oracles import unit
from tests.raster.drawing import card, gbuffer

SIDE = 32


@kernel
def _round_trip(directions: Array, motions: Array, count: int) -> None:
    for i in range(count):
        directions[i] = packing.unpack_direction(packing.pack_direction(directions[i]))
        words = ti.Vector([0] * 8)
        words[packing.MOTION] = packing.pack_motion(motions[i])
        motions[i] = packing.unpack_motion(words)


def round_trip(directions=None, motions=None):
    count = len(motions if directions is None else directions)
    arrays = [
        Array.of(np.ones((count, width)) if values is None else values)
        for values, width in ((directions, 3), (motions, 2))
    ]
    _round_trip(*arrays, count)
    return arrays[directions is None].read()


@pytest.fixture(scope="module")
def swatches():
    """A material for each pixel: what went in, and what came out."""
    rng, count = np.random.default_rng(0), SIDE * SIDE
    given = {name: rng.random((count, 3)) ** 3 for name in ("diffuse", "specular", "emission")}
    given |= {name: rng.random(count) for name in ("roughness", "metallic", "subsurface")}
    given["emission"] *= 10 ** rng.uniform(-20, 20, (count, 1))
    for values in given.values():
        values[0], values[1] = 0, 1
        values[2:200][rng.random(198) < 0.5] = 0
    materials = [Material(**{name: values[i] for name, values in given.items()}) for i in range(count)]
    y, x = (np.mgrid[:SIDE, :SIDE].reshape(2, -1) + 0.5) * 2 / SIDE - 1
    corners = (
        np.stack([x, -y, 0 * x], axis=1)[:, None] + np.array([(-1, -1, 0), (1, -1, 0), (0, 1, 0)]) / SIDE
    )
    mesh = Mesh(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3), materials, np.arange(count))
    seen = vars(gbuffer(Scene(mesh), size=(SIDE, SIDE)))
    return given, {name: image.reshape(count, *image.shape[2:]) for name, image in seen.items()}


@pytest.mark.parametrize("source, channel", [("diffuse", "albedo"), ("specular", "specular")])
def test_colours(swatches, source, channel):
    given, seen = swatches
    np.testing.assert_allclose(np.sqrt(seen[channel]), np.sqrt(given[source]), rtol=0, atol=0.501 / 1023)
    np.testing.assert_allclose(seen[channel][:2], given[source][:2], rtol=1e-6)


@pytest.mark.parametrize("channel, bits", [("roughness", 10), ("metallic", 8), ("subsurface", 7)])
def test_scalars(swatches, channel, bits):
    given, seen = swatches
    np.testing.assert_allclose(seen[channel], given[channel], rtol=0, atol=0.501 / (2**bits - 1))
    np.testing.assert_allclose(seen[channel][:2], (0, 1), rtol=1e-6)


def test_emission_over_forty_orders_of_magnitude(swatches):
    given, seen = (side["emission"] for side in swatches)
    assert (np.abs(seen - given) <= 1.01 * 2.0**-16 * given.max(axis=1, keepdims=True)).all()


def test_the_mask_and_the_channels_beside_it(swatches):
    given, seen = swatches
    glossy = (given["metallic"] > 0) | given["specular"].any(axis=1)
    expected = packing.SURFACE + packing.GLOSSY * glossy + packing.EMISSIVE * given["emission"].any(axis=1)
    np.testing.assert_array_equal(seen["mask"], expected)
    np.testing.assert_allclose(seen["occlusion"], 1, rtol=1e-6)
    np.testing.assert_allclose(seen["depth"], 1, rtol=1e-6)


def test_the_sky_holds_nothing():
    seen = gbuffer(Scene(card(alpha_mode="mask", opacity=0, emission=1)))
    assert not any(image.any() for image in vars(seen).values())


def test_directions():
    rng = np.random.default_rng(1)
    directions = unit(rng.normal(size=(100_000, 3)) * 10.0 ** rng.integers(-6, 1, (100_000, 3)))
    assert np.linalg.norm(round_trip(directions) - directions, axis=1).max() < 7e-5
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    np.testing.assert_allclose(round_trip(axes), axes, rtol=0, atol=2e-7)


def test_motion_is_a_half_float():
    rng = np.random.default_rng(2)
    motions = np.float32(rng.choice((-1, 1), (100_000, 2)) * 2 ** rng.uniform(-14, 15.99, (100_000, 2)))
    np.testing.assert_allclose(round_trip(motions=motions), motions, rtol=2.0**-11)
    assert round_trip(motions=[(0, 1e-6), (1e9, -1e30)]).tolist() == [[0, 0], [65504, -65504]]
