import numpy as np
import pytest
from rooms import DARK, FRONT, FURNACE, box, cornell, error, floor, render, shed, traced, with_probes

import sandbox
from kernels.ambient import sphere
from kernels.ambient.cube_maps import CubeMaps, radiance_at
from kernels.ambient.probes import Probes, irradiance_at
from kernels.arrays import Array
from kernels.launch import kernel
from kernels.runtime import vec3
from sandbox import Camera, Light, Lighting, Material, Scene, passes

ABOVE = Camera((2, 2.5, 4), (0, 0.5, 0))


@kernel
def _look_up(probes: Probes, maps: CubeMaps, point: Array, ways: Array, count: int, rough: float, out: Array):
    for i in range(count):
        out[2 * i] = irradiance_at(probes, point[0], ways[i])
        out[2 * i + 1] = radiance_at(probes, maps, point[0], vec3(0.0), ways[i], rough)


@kernel
def _round_trip(ways: Array, count: int, side: int, out: Array):
    for i in range(count):
        texels, weights = sphere.four_texels(ways[i], side)
        for k in range(4):
            direction, _ = sphere.texel_direction(texels[k], side)
            out[i] += weights[k] * direction


def directions(count):
    ways = np.random.default_rng(0).normal(size=(count, 3))
    return ways / np.linalg.norm(ways, axis=1, keepdims=True)


def test_an_octahedral_map_has_no_seams():
    ways, out = np.vstack([directions(4000), np.eye(3), -np.eye(3)]), Array(4006, width=3)
    _round_trip(Array.of(ways), len(ways), 32, out)
    assert np.abs(out.read() - ways).max() < 0.05


@pytest.mark.parametrize(
    "finish", [{}, {"metallic": 1, "roughness": 0.1}, {"metallic": 1, "roughness": 0.6}, {"specular": 0.04}]
)
def test_a_white_furnace_stays_white(finish):
    white = Material(diffuse=1, **finish)
    scene = Scene([floor(2, white), box((-0.5, 0, -0.5), (0.5, 1, 0.5), white)])

    def recipe(shot):
        surfaces, probes = passes.gbuffer(shot), passes.probes(shot, paths=64, spacing=0.7)
        maps = passes.cube_maps(shot, size=32, samples=2, spacing=4)
        light = passes.probe_light(shot, surfaces, probes, passes.hbao(shot, surfaces), maps)
        return passes.combine(shot, surfaces, ambient=light)

    picture = render(scene, ABOVE, FURNACE, recipe, bounces=12).linear
    assert abs(picture.mean() - 1) < 0.005 and np.quantile(np.abs(picture - 1), 0.99) < 0.06


@pytest.mark.parametrize("bounces", [0, 2])
def test_light_in_mid_air_matches_a_sky_map_s_closed_form(bounces):
    rows = np.cos((np.arange(32) + 0.5) * np.pi / 32)[:, None, None]
    lighting = Lighting(sun_irradiance=3, sky=np.broadcast_to(1 + rows * [0.9, 0, -0.5], (32, 64, 3)))
    specks = Scene([box(c, np.add(c, 1e-3)) for c in ((-1, -1, -1), (1, 1, 1))])
    ways, found = directions(50), {}

    def recipe(shot):
        baked = passes.probes(shot, paths=256, spacing=1), passes.cube_maps(shot, size=32, spacing=2)
        for rough in (0, 1):
            out = Array(100, width=3)
            _look_up(*baked, Array.of([(0.1, 0.2, 0.3)]), Array.of(ways), 50, rough, out)
            found[rough] = out.read()
        return passes.Buffer.of_size(*shot.size)

    render(specks, ABOVE, lighting, recipe, bounces=bounces)
    slope = ways[:, 1:2] * [0.9, 0, -0.5]
    np.testing.assert_allclose(found[0][::2], np.pi * (1 + 2 / 3 * slope), atol=0.1)
    np.testing.assert_allclose(found[0][1::2], 1 + slope, atol=0.06)
    np.testing.assert_allclose(found[1][1::2], 1 + 2 / 3 * slope, atol=0.03)


def test_probes_are_near_the_path_tracer_and_none_is_black():
    scene = cornell()
    truth, picture = (
        traced(scene, FRONT, DARK),
        render(scene, FRONT, DARK, with_probes(spacing=0.2, paths=256)).linear,
    )
    assert error(picture, truth) < 0.2 and picture.mean() == pytest.approx(truth.mean(), rel=0.1)
    lit = truth.sum(axis=2) > 0.02
    assert (picture.sum(axis=2)[lit] > 0.2 * truth.sum(axis=2)[lit]).all()


def test_the_sun_and_lamps_count_only_once_they_have_bounced():
    scene = Scene([floor(30)], lights=Light(intensity=5, position=(0, 1, 0)))
    lighting = Lighting(sun=(0, 1, 0), sun_irradiance=3, sky=0)
    assert render(scene, ABOVE, lighting, with_probes(), bounces=0).linear.max() == 0
    # A black ceiling would hide the sun, so a small tile looks down on the floor, whose radiance is known.
    scene = Scene([floor(30), floor(0.05, Material(diffuse=1), height=1)])
    below = render(scene, Camera((0, 0.9, 0.01), (0, 1, 0), fov=10), lighting, with_probes(spacing=4)).linear
    assert below.mean() == pytest.approx(0.5 * 3 / np.pi, rel=0.1)


def test_no_light_leaks_into_a_closed_room():
    scene, inside = shed()
    picture = render(scene, inside, FURNACE, with_probes(spacing=0.5)).linear
    assert picture.mean() < 1e-4 and picture.max() < 0.01  # of about 0.4 outside


def test_a_mirror_shows_each_wall_where_the_path_tracer_does():
    walls = cornell()
    scene = Scene([*walls.meshes, floor(0.98, Material(diffuse=1, metallic=1, roughness=0), height=0.01)])
    camera = Camera((0, 1.5, 0.95), (0, 0, 0.6), fov=70)
    truth = traced(scene, camera, DARK, spp=64)
    errors = [error(render(scene, camera, DARK, with_probes(maps)).linear, truth) for maps in (True, False)]
    assert errors[0] < 0.8 * errors[1]


def test_a_street_in_a_wide_world_gets_fine_probes_that_follow_the_eye():
    roofs = [box((x - 3, 2.5, -3), (x + 3, 2.7, 3)) for x in (0, 500)]
    scene, spacings = Scene([floor(1000), *roofs]), []

    def recipe(shot):
        probes = passes.probes(shot, paths=16)
        spacings.append(probes.lattice.rows.read()[0, 3])
        return passes.probe_light(shot, passes.gbuffer(shot), probes)

    renderer = sandbox.Renderer(scene, FURNACE, frame=recipe, size=(16, 12), spp=1, bounces=1)
    for x in (0, 500):
        camera = Camera((x, 1.6, 2), (x, 0, 0))
        truth = traced(scene, camera, FURNACE, size=(16, 12), bounces=1)
        assert renderer.render(camera).linear.mean() == pytest.approx(truth.mean(), rel=0.15)
    assert truth.mean() < 0.3 and max(spacings) < 1.5
