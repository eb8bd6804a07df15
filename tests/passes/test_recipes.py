from pathlib import Path

import numpy as np
import pytest

import sandbox
from kernels.launch import _Kernel

DATA = Path(__file__).parents[2] / "data"
GAMES = ("metro", "re2", "diablo", "plague")
CAMERA = sandbox.Camera((0, 1, 3.8), (0, 1, 0), fov=40)
LIGHTING = sandbox.Lighting(sun=(0.2, 0.4, 1), sun_irradiance=1, sky=0.1)
SMALL = {"size": (48, 48), "bounces": 2}
ORDERS = {
    "metro": """exposure terrain gbuffer traced_light traced_reflections cascades lamp_shadows combine glass
        sprites taa tone_map bloom drops interface""",
    "re2": """particles light_table white_point gbuffer decals hbao probes cube_maps cascades lamplight
        subsurface glass fog sprites taa motion_blur bloom tone_map distort aberration""",
    "diablo": """variance_shadows lightmaps vertex_lamplight fog ground_effects glow_volumes sprites outline
        bloom distort fxaa interface""",
    "plague": """gbuffer cascades lamp_shadows ssao cube_maps lamplight glass bloom lens_dirt grading tone_map
        interface""",
}


@pytest.fixture(scope="module")
def box():
    return sandbox.load(DATA / "cornell.obj")


@pytest.fixture(scope="module")
def truth(box):
    return sandbox.Renderer(box, LIGHTING, frame="reference", spp=64, **SMALL).render(CAMERA).linear


def blocks(linear):
    return np.minimum(linear, 1).reshape(6, 8, 6, 8, 3).mean(axis=(1, 3))


@pytest.mark.parametrize("game", GAMES)
def test_a_recipe_is_near_the_path_tracer_and_repeats(box, truth, game):
    first, again = (sandbox.Renderer(box, LIGHTING, frame=game, spp=8, **SMALL).render(CAMERA) for _ in "12")
    assert np.abs(blocks(first.linear) - blocks(truth)).mean() < 0.1 * blocks(truth).mean()
    assert np.array_equal(first.linear, again.linear) and np.array_equal(first.pixels, again.pixels)
    assert first.has_own_display and 50 < first.pixels.mean() < 200


@pytest.mark.parametrize("game", GAMES)
def test_a_recipe_keeps_its_order_and_only_metro_traces_rays(box, game, monkeypatch):
    renderer = sandbox.Renderer(box, LIGHTING, frame=game, spp=1, policy="radius:3", **SMALL)
    renderer.render(CAMERA)
    called, launched, launch = [], set(), _Kernel.__call__
    renderer.watcher = lambda name, run: called.append(name) or run()
    monkeypatch.setattr(
        _Kernel, "__call__", lambda kernel, *a: launched.add(kernel.name) or launch(kernel, *a)
    )
    renderer.render(CAMERA)
    later = iter(called)
    assert [name for name in ORDERS[game].split() if name not in later] == []
    assert bool(launched & {"trace_closest", "trace_any", "trace_panes"}) == (game == "metro")


@pytest.mark.parametrize("game", GAMES)
def test_a_recipe_takes_one_pixel_and_no_light(box, game):
    dark = sandbox.Lighting(sun_irradiance=0, sky=0, emission=0)
    picture = sandbox.Renderer(box, dark, frame=game, size=(1, 1), spp=1, bounces=2).render(CAMERA)
    assert picture.linear.max() == 0 and picture.pixels.shape == (1, 1, 3)
