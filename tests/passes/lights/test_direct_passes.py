import numpy as np
import pytest

import sandbox
from sandbox import Camera, Lamp, Light, Lighting, Material, Mesh, Scene, passes
from tests.passes.shadow_scenes import CAMERA, DARK, Bench, scene_of, yard

FLOOR = [(0, -0.1, 0, 8, 0.1, 8)]


@pytest.mark.parametrize(
    "material",
    [
        Material(diffuse=(0.8, 0.5, 0.2)),
        Material(specular=0.04, roughness=0.3),
        Material(metallic=0.7, roughness=0.5),
    ],
)
def test_with_nothing_in_the_way_they_equal_the_path_tracers_direct_light(material):
    lights = [
        Light("point", (9, 5, 2), (-2, 1, 0), range=6),
        Light("spot", 30, (2, 3, -2), (0, -1, 0.5), inner_angle=15),
        Light("directional", 0.5, direction=(0, -1, 1)),
    ]
    scene, lighting = scene_of(FLOOR, material, lights=lights), Lighting(sky=0, lamp=Lamp((1, 2, 2), 4))
    options = {"lighting": lighting, "size": (48, 32), "spp": 2, "bounces": 0, "denoise": False}

    def recipe(shot):
        surfaces = passes.gbuffer(shot)
        sun, lamps = passes.sunlight(shot, surfaces), passes.lamplight(shot, surfaces)
        return passes.combine(shot, surfaces, sun=sun, lamps=lamps)

    ours, traced = (sandbox.trace(scene, CAMERA, frame=f, **options).linear for f in (recipe, "hybrid"))
    assert traced.mean() > 0.2
    np.testing.assert_allclose(ours, traced, rtol=2e-3, atol=1e-4)


def many_lights(count, ranged, seed=0, half=40):
    rng = np.random.default_rng(seed)
    return [
        Light(
            rng.choice(["point", "spot"], p=[0.7, 0.3]),
            rng.uniform(0.2, 2, 3),
            rng.uniform((-half, 0.5, -half), (half, 3, half)),
            rng.normal(size=3) - (0, 1, 0),
            rng.uniform(2, 6) if ranged else None,
            outer_angle=rng.uniform(10, 70),
        )
        for _ in range(count)
    ]


def loop_over_all(lights, points, normals):
    """The irradiance, by glTF's formulas."""
    total = np.zeros_like(points)
    for light in lights:
        reach = light.position - points
        distance = np.linalg.norm(reach, axis=-1)
        share = np.maximum((reach * normals).sum(axis=-1), 0) / distance**3
        share *= np.clip(1 - (distance / (light.range or np.inf)) ** 4, 0, 1)
        if light.kind == "spot":
            inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
            share *= np.clip((-reach @ light.direction / distance - outer) / (inner - outer), 0, 1) ** 2
        total += share[..., None] * light.intensity
    return total


def through_the_table(lights, camera, **options):
    """The light, what a loop over all gives, and how many lamps a cell has, on average."""
    bench = Bench(scene_of(yard(0, 40), lights=lights), DARK, (64, 40))
    table, light = bench(
        lambda s, g: (t := passes.light_table(s, **options), passes.lamplight(s, g, None, t)), camera
    )
    albedo, normals = (bench.picture.channel(name).linear[bench.seen] for name in ("albedo", "normal"))
    truth = albedo / np.pi * loop_over_all(lights, bench.points[bench.seen], normals)
    assert table.pictures()["lamps"].max() == 1
    return light.read()[bench.seen], truth, table.counts.read().sum(axis=1).mean()


@pytest.mark.parametrize(
    "camera", [CAMERA, Camera((30, 1, 35), (0, 0, 0), 130), Camera((0, 300, 0), (9, 0, 0), 8)]
)
def test_the_table_equals_the_loop_over_a_thousand_lights(camera):
    light, truth, listed = through_the_table(many_lights(1000, True), camera)
    np.testing.assert_allclose(light, truth, rtol=5e-3, atol=2e-4)
    assert truth.mean() > 0.02 and listed < 25


def test_lights_without_a_range_are_merged_and_not_lost():
    lights = many_lights(1000, False)
    light, truth, _ = through_the_table(lights, CAMERA, cutoff=0)
    np.testing.assert_allclose(light, truth, rtol=5e-3, atol=2e-4)
    light, truth, listed = through_the_table(lights, CAMERA)
    errors = np.abs(light - truth).sum(axis=1) / truth.sum(axis=1)
    assert listed < 25 and errors.mean() < 0.01 and np.quantile(errors, 0.99) < 0.1
    assert light.sum() == pytest.approx(truth.sum(), rel=0.01)


def test_a_kept_table_follows_the_camera_and_serves_a_smaller_gbuffer():
    lights = many_lights(200, True, half=8)
    bench = Bench(scene_of(FLOOR, lights=lights), DARK, (33, 21))

    def look(shot, _):
        table, small = passes.light_table(shot), passes.gbuffer(shot, scale=0.2, jitter=True)
        return passes.lamplight(shot, small, None, table).read(), small.anchors.read()[
            :28, :3
        ] + shot.scene.origin

    for x in (-4, 4):
        light, points = bench(look, Camera((x, 4, 0), (x, 0, 0)))
        truth = 0.6 / np.pi * loop_over_all(lights, points, (0, 1, 0))
        np.testing.assert_allclose(light.reshape(-1, 3), truth, rtol=5e-3, atol=2e-4)


def test_subsurface_keeps_energy_and_stays_inside_its_mask():
    corners, triangles = np.array([(0, 0, -1), (1, 0, -1), (1, 0, 1), (0, 0, 1)]), [(0, 1, 2), (0, 2, 3)]
    halves = [Mesh(corners - (n, 0, 0), triangles, Material(subsurface=n)) for n in (1, 0)]
    bench, camera = Bench(Scene(halves), size=(96, 96)), Camera((0, 1, 0), (0, 0, 0), 90)

    def spread(light):
        given = passes.Buffer.of(light)
        return bench(lambda s, g: passes.subsurface(s, given, g, radius=3 / 48, shares=(1, 0.5, 0)), camera)

    noise = np.random.default_rng(0).random((96, 96, 3), np.float32)
    result = spread(noise)
    np.testing.assert_array_equal(result[:, 48:], noise[:, 48:])
    np.testing.assert_allclose(result[:, :48].mean(axis=(0, 1)), noise[:, :48].mean(axis=(0, 1)), rtol=5e-3)
    np.testing.assert_array_equal(spread(noise * (np.arange(96) >= 48)[:, None])[:, :48], 0)

    spot = np.zeros((96, 96, 3))
    spot[48, 24] = 1
    columns = spread(spot).sum(axis=0)
    np.testing.assert_allclose(columns.sum(axis=0), 1, rtol=1e-3)
    np.testing.assert_allclose((np.arange(96) - 24) ** 2 @ columns, (9, 4.5, 0), rtol=0.03)
