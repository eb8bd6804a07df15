import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from rooms import DARK, FRONT, FURNACE, Slide, box, cornell, floor, render, with_probes

import sandbox
from kernels.ambient.gather import Gatherer
from sandbox import Camera, Lighting, Material, Scene, passes
from sandbox.frames.passes.ambient.smoothing import smoothed

ABOVE = Camera((2, 2.5, 4), (0, 0.5, 0))


def yard(colour=0.5):
    return Scene([floor(2), box((0, 0, 0), (1, 1, 1), Material(diffuse=colour))])


def everything(shot):
    surfaces = passes.gbuffer(shot)
    baked = {
        "lightmaps": passes.lightmaps(shot, texels=300, paths=9),
        "probes": passes.probes(shot, paths=16, spacing=shot.scene.size / 3),
        "cube_maps": passes.cube_maps(shot, size=32, samples=1, spacing=shot.scene.size),
    }
    for result in baked.values():
        assert all(0 <= picture.min() <= picture.max() <= 1 for picture in result.pictures().values())
    light = passes.lightmap_light(shot, surfaces, occlusion=passes.vertex_ao(shot, surfaces, rays=8), **baked)
    plain = passes.flat_ambient(shot, surfaces, passes.ssao(shot, surfaces))
    return passes.combine(shot, surfaces, ambient=light, lamps=plain)


@pytest.fixture
def bakes(monkeypatch, tmp_path):
    """Grows with each use of the path tracer."""
    calls, batches = [], Gatherer.batches
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path))
    monkeypatch.setattr(Gatherer, "batches", lambda *given: calls.append(1) or batches(*given))
    return calls


def test_a_bake_is_read_back_and_a_damaged_one_is_made_again(bakes, tmp_path):
    first = render(yard(), ABOVE, FURNACE, everything).linear
    bakes.clear()
    assert np.array_equal(render(yard(), ABOVE, FURNACE, everything).linear, first) and not bakes
    for file in sorted((tmp_path / "bakes").iterdir())[::2]:
        file.write_bytes(file.read_bytes()[:-9])
    assert np.array_equal(render(yard(), ABOVE, FURNACE, everything).linear, first) and bakes


def test_all_that_a_bake_depends_on_is_in_its_key(bakes):
    scene, probes = yard(), with_probes(paths=16, spacing=2)
    lit = scene.replaced(lights=sandbox.Light(position=(0, 3, 0)))
    for changed in (
        (scene, FURNACE, probes, 3),
        (yard(0.6), FURNACE, probes, 3),
        (lit, FURNACE, probes, 3),
        (scene.replaced(traced=[True, False]), FURNACE, probes, 3),
        (scene, replace(FURNACE, sun_irradiance=1), probes, 3),
        (scene, FURNACE, with_probes(paths=25, spacing=2), 3),
        (scene, FURNACE, probes, 1),
    ):
        bakes.clear()
        render(changed[0], ABOVE, *changed[1:3], bounces=changed[3])
        assert bakes


def test_a_renderer_bakes_once_counts_the_bytes_and_follows_new_light(bakes):
    held = {}

    def recipe(shot):
        light = everything(shot)
        held.update(shot.kept.scene_bytes)
        return light

    renderer = sandbox.Renderer(yard(), FURNACE, frame=recipe, size=(8, 6), spp=1)
    before = renderer.render(ABOVE).linear
    bakes.clear()
    renderer.render(ABOVE)
    assert (
        not bakes and held.keys() >= {"probes", "cube maps", "lightmaps", "vertex AO"} and all(held.values())
    )
    renderer.lighting = Lighting(sun_irradiance=0, sky=2)
    np.testing.assert_allclose(renderer.render(ABOVE).linear, 2 * before, rtol=0.1)


def test_bakes_see_the_whole_scene_whatever_the_policy(bakes, monkeypatch, tmp_path):
    scene, probes = cornell(), with_probes(paths=16, spacing=0.5)
    starved = render(scene, FRONT, DARK, probes, policy=sandbox.policies.Radius(0.01), ray_length=0.01)
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "other"))
    np.testing.assert_allclose(starved.linear, render(cornell(), FRONT, DARK, probes).linear, atol=1e-3)


@pytest.mark.parametrize(
    ("scene", "camera", "lighting"),
    [
        (yard(), ABOVE, DARK),
        (yard(), Camera((0, 5, 0), (0, 9, 1)), FURNACE),
        (Scene(box((0, 0, 0), (1, 1, 1)), animation=Slide(1)), ABOVE, FURNACE),
        (yard().transformed(np.diag([1e-4, 1e-4, 1e-4, 1])), Camera((0, 2e-4, 4e-4), (0, 0, 0)), FURNACE),
        (Scene(floor(2, Material(alpha_mode="mask"))), ABOVE, Lighting(sky=1e12)),
    ],
    ids=["no light", "only sky", "all moves", "tiny", "nothing to map"],
)
def test_odd_scenes_give_sound_pixels(scene, camera, lighting):
    for size in ((1, 1), (7, 5)):
        picture = render(scene, camera, lighting, everything, size=size).linear
        assert np.isfinite(picture).all() and picture.min() >= 0 and picture.any() == (lighting is not DARK)


def test_a_bake_does_not_keep_its_scene_alive():
    scene = yard()
    render(scene, ABOVE, FURNACE, everything)
    scene = weakref.ref(scene)
    gc.collect()
    assert scene() is None


def test_a_bake_shows_progress(bakes, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("time.monotonic", iter(range(10**6)).__next__)
    render(yard(), ABOVE, FURNACE, everything)
    said = capsys.readouterr().err
    assert all(
        words in said for words in ("baking probes", "baking cube maps", "baking lightmaps", "baking AO")
    )


def test_smoothing_keeps_the_total_and_a_clean_edge():
    truth, pairs = np.repeat([1.0, 10.0], 200)[:, None] * np.ones(3), np.arange(399) + np.array([[0], [1]])
    noisy = truth + np.random.default_rng(0).normal(0, 0.2, (400, 1))
    result = smoothed(noisy, np.full(400, 0.6**2), pairs)
    assert result.sum() == pytest.approx(noisy.sum(), rel=1e-5)
    assert np.abs(result - truth).mean() < 0.6 * np.abs(noisy - truth).mean() and result[199, 0] < 1.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s, g: passes.probes(s, spacing=0), "spacing of probes"),
        (lambda s, g: passes.cube_maps(s, size=40), "multiple of 32"),
        (lambda s, g: passes.lightmaps(s, texels=1.5), "texels must be a whole number"),
        (lambda s, g: passes.probe_light(s, g, g), "what the probes pass gives"),
        (lambda s, g: passes.lightmap_light(s, g, None), "what the lightmaps pass gives"),
        (lambda s, g: passes.flat_ambient(s, g, passes.Buffer.of_size(2, 2, 1)), "occlusion must be 48 x 36"),
        (lambda s, g: passes.flat_ambient(s, g, light="sun"), "a radiance"),
        (lambda s, g: passes.hbao(s, g, radius=-1), "radius of AO"),
        (lambda s, g: passes.ssao(s, None), "what the gbuffer pass gives"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(sandbox.InputError, match=message):
        render(yard(), ABOVE, FURNACE, lambda shot: call(shot, passes.gbuffer(shot)))
