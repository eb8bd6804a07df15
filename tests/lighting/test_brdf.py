"""The BRDF against textbook GGX, Mitsuba's GGX, and its own sampling."""

import numpy as np
import pytest
from chi_square import LEAST_P, direction_p_value, sphere_grid
from scipy import stats

from kernels.arrays import Array
from kernels.core.brdf import albedo_table, evaluate, make_brdf, sample
from kernels.core.surface import Surface
from kernels.launch import func, kernel
from kernels.runtime import Vec3, Wide, vec3, vec4


@func
def _brdf(table: Array, finish: Vec3, colour: Vec3, view: Vec3) -> Wide:
    surface = Surface(albedo=colour, roughness=finish[0], metallic=finish[1], specular=vec3(finish[2]))
    return make_brdf(table, surface, view)


@kernel
def _evaluate(
    table: Array, finish: Vec3, colour: Vec3, view: Vec3, count: int, to: Array, out: Array
) -> None:
    for i in range(count):
        value, density = evaluate(_brdf(table, finish, colour, view), to[i])
        out[i] = vec4(value, density)


@kernel
def _sample(table: Array, finish: Vec3, colour: Vec3, view: Vec3, count: int, u: Array, out: Array) -> None:
    for i in range(count):
        out[i] = sample(_brdf(table, finish, colour, view), u[i])


class Brdf:
    def __init__(self, degrees, roughness=1.0, metallic=0.0, specular=0.0, colour=(1, 1, 1)):
        angle = np.radians(degrees)
        self.view = np.array([0.8 * np.sin(angle), 0.6 * np.sin(angle), np.cos(angle)])
        self._arguments = albedo_table(), (roughness, metallic, specular), colour, self.view

    def evaluate(self, directions):
        """Red, green and blue times the cosine, then the density."""
        out = Array(len(directions), width=4)
        _evaluate(*self._arguments, out.length, Array.of(directions), out)
        return out.read().astype(float)

    def sample(self, random):
        out = Array(len(random), width=3)
        _sample(*self._arguments, out.length, Array.of(random), out)
        return out.read()


def textbook_ggx(view, lights, alpha):
    """D G / (4 cos) with height-correlated shadowing (Heitz 2014), and Schlick's weight."""
    half = (view + lights) / np.linalg.norm(view + lights, axis=1, keepdims=True)
    cosine = half[:, 2]
    normals = 1 / (np.pi * alpha**2 * cosine**4 * (1 + (1 / cosine**2 - 1) / alpha**2) ** 2)
    hidden = [(np.sqrt(1 + alpha**2 * (1 / z**2 - 1)) - 1) / 2 for z in (view[2], lights[:, 2])]
    return normals / (1 + sum(hidden)) / (4 * view[2]), (1 - half @ view) ** 5


def hemisphere(rows=256):
    directions, solid_angles = sphere_grid(2 * rows, 2 * rows)
    return directions[directions[:, 2] > 0], solid_angles[directions[:, 2] > 0]


@pytest.mark.parametrize("degrees", [0, 50, 85])
@pytest.mark.parametrize(
    "finish",
    [
        {},
        {"metallic": 1, "roughness": 0.3},
        {"metallic": 1, "roughness": 1},
        {"specular": 0.04, "roughness": 0.4, "colour": (0.3, 0.1, 0.05)},
        {"specular": 0.5, "metallic": 0.5, "roughness": 0.6, "colour": (0.9, 0.5, 0.1)},
    ],
    ids=["lambert", "polished", "rough", "coated", "mixed"],
)
def test_samples_follow_the_density(finish, degrees):
    brdf = Brdf(degrees, **finish)
    samples = brdf.sample(np.random.default_rng(1).random((200_000, 2), np.float32))
    np.testing.assert_allclose(np.linalg.norm(samples, axis=1), 1, atol=1e-4)
    above = samples[samples[:, 2] > 0]
    assert direction_p_value(above, len(samples), lambda to: brdf.evaluate(to)[:, 3]) > LEAST_P


def test_the_chi_square_test_notices_a_slightly_wrong_roughness():
    samples = Brdf(50, 0.5, 1).sample(np.random.default_rng(1).random((200_000, 2), np.float32))
    above, other = samples[samples[:, 2] > 0], Brdf(50, 0.51, 1)
    assert direction_p_value(above, len(samples), lambda to: other.evaluate(to)[:, 3]) < LEAST_P


def test_a_plain_material_is_lambertian():
    directions, _ = sphere_grid(16, 8)
    expected = np.outer(np.maximum(directions[:, 2], 0) / np.pi, [0.8, 0.5, 0.2, 1])
    np.testing.assert_allclose(Brdf(70, colour=(0.8, 0.5, 0.2)).evaluate(directions), expected, atol=1e-6)


@pytest.mark.parametrize("degrees", [0, 45, 80])
@pytest.mark.parametrize("roughness", [0.25, 0.5, 1])
def test_metal_is_textbook_ggx_with_its_lost_energy_put_back(roughness, degrees):
    colour = np.array([1, 0.6, 0.1])
    brdf, (lights, solid_angles) = Brdf(degrees, roughness, 1, colour=colour), hemisphere()
    lobe, slant = textbook_ggx(brdf.view, lights, roughness**2)
    gain = 1 + colour * (1 / (lobe @ solid_angles) - 1)
    expected = lobe[:, None] * (colour + np.outer(slant, 1 - colour)) * gain
    np.testing.assert_allclose(brdf.evaluate(lights)[:, :3], expected, rtol=0.005)


@pytest.mark.parametrize("degrees", [0, 45, 80])
@pytest.mark.parametrize("roughness", [0.1, 0.5, 1])
def test_visible_normals_have_mitsubas_density(roughness, degrees):
    mi = pytest.importorskip("mitsuba")
    mi.set_variant("scalar_rgb")
    peer = mi.load_dict({"type": "roughconductor", "distribution": "ggx", "alpha": roughness**2})
    brdf, at = Brdf(degrees, roughness, 1), mi.SurfaceInteraction3f()
    at.wi = mi.Vector3f(brdf.view)
    lights = brdf.sample(np.random.default_rng(2).random((100, 2)))
    expected = [peer.pdf(mi.BSDFContext(), at, mi.Vector3f(light)) for light in lights]
    np.testing.assert_allclose(brdf.evaluate(lights)[:, 3], expected, rtol=0.002)


@pytest.mark.parametrize("finish", [{"metallic": 1}, {"specular": 0.04}], ids=["metal", "coated"])
def test_white_reflects_everything_between_the_entries_of_the_albedo_table(finish):
    random = stats.qmc.Sobol(2, seed=0).random(4096)
    albedos = []
    for roughness in np.linspace(0, 1, 24) ** 2:
        for degrees in (0, 30, 60, 80, 86, 88, 89, 89.5):
            brdf = Brdf(degrees, roughness, **finish)
            values = brdf.evaluate(brdf.sample(random))
            albedos.append((values[:, 0] / np.maximum(values[:, 3], 1e-30)).mean())
    np.testing.assert_allclose(albedos, 1, rtol=0.005)


@pytest.mark.parametrize("degrees", [0, 90, 120])
@pytest.mark.parametrize("finish", [(0, 1, 0), (0, 0, 0.04), (1, 1, 0), (0.5, 0, 1), (0, 0, 0)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (1, 1, 1)])
def test_the_extreme_random_numbers_and_views_give_finite_values(colour, finish, degrees):
    ends = [0, 2**-24, 0.5, 1 - 2**-24]
    brdf = Brdf(degrees, *finish, colour=colour)
    lights = brdf.sample([(u, v) for u in ends for v in ends])
    np.testing.assert_allclose(np.linalg.norm(lights, axis=1), 1, atol=1e-4)
    values = brdf.evaluate(lights)
    assert np.isfinite(values).all() and values.min() >= 0
