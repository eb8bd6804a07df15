"""A study skips paths and reduces on the device. Here every path is traced, and NumPy does the rest."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import sandbox
from kernels.lighting import film as parts
from sandbox import Lamp, Light, Lighting, Material, Mesh, Streamer, paths
from sandbox.device.view import Lens
from sandbox.frames.renderer import lights_for
from sandbox.frames.settings import Settings
from sandbox.frames.shot import Passes
from sandbox.streaming.resident import all_resident

SEEDS, SIZE = 5, (40, 24)
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
PATH = paths.waypoints([(-3, 1.6, 3), (3, 1.6, -3)], frames=2)
SKY_MAP = np.random.default_rng(0).random((4, 8, 3))


@pytest.fixture(scope="module")
def courtyard():
    """It has instances and baked meshes, leaves with holes, and emitters."""
    return sandbox.load(Path(__file__).parents[2] / "data/courtyard.glb")


def traced(streamer, world, lighting, settings):
    """Ambient and direct luminance of the second frame, (2, seeds, pixels)."""
    scene, passes = streamer.scene, Passes(SIZE, 1)
    seeds = (np.random.SeedSequence([settings.seed, 0, 1]).generate_state(SEEDS + 1) >> 1).tolist()
    lens, lights = (
        Lens(PATH[1], SIZE, scene, settings.raster_error or 0),
        lights_for(scene, lighting, settings),
    )
    gbuffer, light = passes.gbuffer(scene)(lens.view(), lens.projection(), seeds[0]), []
    for seed in seeds[1:]:
        for sample in range(settings.spp):
            passes.tracer(world, lights, lens.view(), gbuffer, passes.film, settings.bounces, seed, sample)
        kinds = [parts.FROM_SKY, parts.BOUNCED], [parts.FROM_SUN, parts.FROM_LAMPS]
        light.append([parts.mean_light(passes.film, settings.spp, kind).read() @ LUMINANCE for kind in kinds])
    return np.swapaxes(light, 0, 1)[..., passes.film.cover.read() > 0]


def square(differences, light):
    pairs = [(differences[i] * differences[j]).mean() for i, j in permutations(range(len(differences)), 2)]
    return np.mean(pairs) / light.mean() ** 2


@pytest.mark.parametrize(
    ("policy", "lighting", "options"),
    [
        ("radius:5", Lighting(), {}),
        ("random & radius:9", Lighting(sun_irradiance=0, sky=0.01), {"bounces": 1}),
        ("radius:5", Lighting(sky=SKY_MAP, lamp=Lamp((0, 3, 2), 20, 0.2)), {"bounces": 12}),
        ("radius:5", Lighting(), {"ray_length": 4, "miss": (0.1, 0.2, 0.3), "bounces": 0, "seed": 7}),
        ("radius:5", Lighting(), {"spp": 3}),
        ("radius:6", Lighting(), {"raster_error": 2}),
        ("distance_lod:2,4,6", Lighting(), {}),
        ("stochastic_lod:3,6 & radius:9", Lighting(), {"raster_error": 1}),
    ],
    ids=lambda value: "" if isinstance(value, Lighting) else str(value),
)
def test_the_figures_are_those_of_whole_frames(courtyard, policy, lighting, options):
    check_figures(courtyard, policy, lighting, options)


@pytest.mark.parametrize("count", [3, 40])
def test_so_they_are_under_punctual_lights(courtyard, count):
    places = np.random.default_rng(0).uniform((-6, 1, -6), (6, 4, 6), (count, 3))
    lights = [Light("directional", 1, direction=(1, -1, 0)), *(Light("point", 5, place) for place in places)]
    check_figures(courtyard.replaced(lights=lights), "radius:5", Lighting(sun_irradiance=0, sky=0.01), {})


@pytest.mark.parametrize(
    ("policy", "lighting", "bounces"),
    [
        ("radius:5", Lighting(), 0),
        ("random & radius:9", Lighting(sky=SKY_MAP, lamp=Lamp((0, 3, 2), 20, 0.2)), 2),
        ("distance_lod:2,4,6", Lighting(), 1),
    ],
)
def test_so_they_are_among_glass_and_mirrors(courtyard, policy, lighting, bounces):
    """Cubes of each kind, some baked and some instanced, hang in the light and in the view."""
    corners = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) * 0.6
    sides = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
    glass = {"diffuse": (0.9, 0.8, 0.6), "transmission": 1, "roughness": 0}
    finishes = [{}, {"solid": True}, {"roughness": 0.5}, {"metallic": 1}, {"transmission": 0.5}]
    cubes = [
        Mesh(corners, sides[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), Material(**glass | f)) for f in finishes
    ]
    kinds, places = np.append(np.arange(39) % 4, 4), np.tile(np.eye(4), (40, 1, 1))
    places[:, :3, 3] = np.random.default_rng(1).uniform((-3, 0.7, -8), (8, 4, 3), (40, 3))
    scene = sandbox.Scene(
        [*courtyard.meshes, *cubes],
        [*courtyard.instance_mesh, *(kinds + len(courtyard.meshes))],
        [*courtyard.transforms, *places],
    )
    check_figures(scene, policy, lighting, {"bounces": bounces})


def check_figures(scene, policy, lighting, options):
    options = {"size": SIZE, "spp": 1, "bounces": 2} | options
    study = sandbox.compare(scene, policy, PATH, lighting=lighting, seeds=SEEDS, hysteresis=0, **options)
    streamer, settings = Streamer(scene, policy, hysteresis=0), Settings(**options)
    streamer.step(PATH[0], SIZE)
    before = traced(streamer, streamer.residents.world, lighting, settings)
    record = streamer.step(PATH[1], SIZE)
    now = traced(streamer, streamer.residents.world, lighting, settings)
    reference = traced(streamer, all_resident(streamer.scene).world, lighting, settings)

    row, wrong, pop = study.frames.iloc[1], now - reference, now - before
    expected = {
        "error": square(wrong[0], reference[0]),
        "flicker": square(pop[0], reference[0]),
        "shadow_error": square(wrong[1], reference.sum(axis=0)),
        "shadow_flicker": square(pop[1], reference.sum(axis=0)),
    }
    assert wrong[0].any() and pop[0].any()
    for name, value in expected.items():
        assert row[name] == pytest.approx(np.sqrt(max(value, 0)), rel=1e-3, abs=1e-5), name
    assert row["mean_error"] == pytest.approx(wrong[0].mean() / reference[0].mean(), abs=1e-5)
    assert (row["pixels"], row["bytes"], row["triangles_built"]) == (
        now.shape[2],
        record.bytes,
        record.triangles_built,
    )

    fewer = [square(np.delete(wrong[0], i, 0), np.delete(reference[0], i, 0)) for i in range(SEEDS)]
    margin = stats.t.ppf(0.975, SEEDS - 1) * np.sqrt((SEEDS - 1) * np.var(fewer))
    assert row["error_low"] ** 2 == pytest.approx(max(expected["error"] - margin, 0), abs=1e-3 * margin)
    assert row["error_high"] ** 2 >= 0.999 * (expected["error"] + margin)


def test_a_policys_figures_do_not_depend_on_the_others():
    def row(*policies):
        scene = sandbox.load(Path(__file__).parents[2] / "data/courtyard.glb")  # which has no levels yet
        table = sandbox.compare(scene, policies, PATH, lighting=Lighting(), size=SIZE).table
        return table.filter(regex="^(?!.*_seconds$)").set_index("policy").loc["radius:5"]

    assert row("radius:5").equals(row("coarsest", "radius:5", "radius:2"))
