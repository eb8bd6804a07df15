import numpy as np
import pytest

import sandbox
from sandbox import Camera, Light, Material, Mesh, Scene, passes
from tests.animation.moving_scenes import Played
from tests.passes.shadow_scenes import DARK, Bench

CORNERS = np.array([(-2.0, 0, 2), (2, 0, 2), (0, 0, -2)])
NORMALS = np.array([(0, 1, 0), (0.6, 0.8, 0), (0, 0.8, -0.6)])
HERO = {"hero": (1, 2, 1), "hero_light": (1, 2, 3), "hero_radius": 3.2}


def lights_of(count):
    """Each weaker than the last, and about as far."""
    turns = np.arange(count) * 2.4
    places = np.column_stack([2 * np.cos(turns), np.full(count, 2), 2 * np.sin(turns)])
    return [Light("point", 9 * 0.95**n, place, range=None if n % 2 else 5) for n, place in enumerate(places)]


def at_vertices(lights):
    total = np.zeros((3, 3))
    for rank, light in enumerate(lights):
        reach = light.position - CORNERS
        distance, end = np.linalg.norm(reach, axis=1), light.range or 7
        falloff = 9.6 / end**2 * (1 - distance / end) if rank else (1 - (distance / end) ** 4) / distance**2
        total += (falloff.clip(0) * (reach * NORMALS).sum(axis=1).clip(0) / distance)[
            :, None
        ] * light.intensity
    reach = HERO["hero"] - CORNERS
    fade = (1 - np.hypot(reach[:, 0], reach[:, 2]) / HERO["hero_radius"]).clip(0)
    cosine = (reach * NORMALS).sum(axis=1).clip(0) / np.linalg.norm(reach, axis=1)
    return total + (fade * cosine)[:, None] * HERO["hero_light"]


@pytest.mark.parametrize(
    ("count", "skinned", "taken"), [(0, False, 0), (3, False, 3), (25, False, 17), (25, True, 8)]
)
def test_it_interpolates_the_formulas_at_the_vertices(count, skinned, taken):
    lights = lights_of(count)
    shuffled = [lights[n] for n in np.random.default_rng(0).permutation(count)]
    bones = sandbox.Rig(CORNERS, NORMALS, [[0]] * 3, [[1]] * 3) if skinned else None
    mesh = Mesh(CORNERS, [(0, 1, 2)], Material(diffuse=1), normals=NORMALS, rig=bones)
    still = Played(lambda time: {"joints": np.eye(4)[None]}) if skinned else None
    bench = Bench(Scene(mesh, lights=shuffled, animation=still), DARK)
    light = bench(lambda s, g: passes.vertex_lamplight(s, g, reach=7, **HERO), Camera((1, 4, 3), (0, 0, 0)))
    weights = np.insert(bench.points[bench.seen][:, ::2], 2, 1, axis=1) @ np.linalg.inv(
        np.insert(CORNERS[:, ::2], 2, 1, axis=1)
    )
    assert weights.max(axis=0).min() > 0.9 and not light[~bench.seen].any()
    np.testing.assert_allclose(
        light[bench.seen], weights @ at_vertices(lights[:taken]) / np.pi, rtol=1e-3, atol=1e-4
    )
