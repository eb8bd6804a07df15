"""Each showcase, through its command. What it is meant to show is measured at the pass that draws it."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sandbox
from kernels.raster.gbuffer import CHANNELS
from sandbox.cli.main import main
from sandbox.frames import passes
from sandbox.frames.display import gbuffer_rows
from sandbox.scene.effects import Fog
from sandbox.study.flight import default_path
from sandbox.viewer.live import prepare
from sandbox.worlds.showcases import NAMES

TINY = "--size 96 54 --spp 1 --bounces 0"
made, afresh = cache(sandbox.worlds.showcase), sandbox.worlds.showcase


def bare(shot):
    return passes.combine(shot, passes.gbuffer(shot, glass=False))


@pytest.fixture
def traced(tmp_path, monkeypatch, capsys):
    """Runs the command, and gives what each named pass added to its input, as a share of its result."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sandbox.worlds, "showcase", made)
    seen = {}

    def watch(name, real):
        def watched(shot, *given, **options):
            result = real(shot, *given, **options)
            if name in ("gbuffer", "water"):
                rows = gbuffer_rows(result)
                seen[name] = {channel: rows[..., columns] for channel, columns in CHANNELS.items()}
            else:
                after = result.read()
                seen[f"{name} added"] = added = after - given[0].read()
                seen[name] = added / (after.max(axis=2, keepdims=True) + 1e-3)
            return result

        monkeypatch.setattr(passes, name, watched)

    def run(name, recipe, *watched):
        for each in watched:
            watch(each, getattr(passes, each))
        assert main(f"trace showcase:{name} {TINY}".split()) == 0
        assert f"{recipe} frame" in capsys.readouterr().out
        with Image.open(f"{name}-trace.png") as image:
            return np.asarray(image)[..., :3].astype(float), seen

    return run


def share(added, least=0.1):
    return (np.abs(added).max(axis=2) > least).mean()


def test_the_village_has_a_dusk_sky_lamplight_and_drops_on_the_lens(traced):
    pixels, seen = traced("village", "metro", "distort", "water")
    red, _, blue = pixels.transpose(2, 0, 1)
    sky = seen["water"]["depth"].squeeze() == 0
    assert (blue > red)[:3][sky[:3]].any() and (red > blue + 20)[sky].mean() > 0.2
    assert 20 < np.median(pixels) < 80 and (red > blue + 60)[~sky].mean() > 0.005
    assert 0.002 < share(seen["distort"], 0.05) < 0.2


def test_the_corridor_is_dark_with_a_torchs_beam_glass_smoke_and_a_wet_floor(traced):
    pixels, seen = traced("corridor", "re2", "glass", "god_rays", "sprites", "water")
    assert np.median(pixels) < 40 and pixels.max() > 180
    beam = seen["god_rays"]
    assert ((beam[..., 0] > 0.3) & (beam[..., 0] > 1.3 * beam[..., 2])).sum() > 8
    assert share(seen["glass"]) > 0.02 and share(seen["sprites"]) > 0.02
    assert (seen["water"]["roughness"][40:] < 0.15).mean() > 0.1


def test_the_dungeon_has_spells_and_an_outline_around_its_figure(traced):
    _, seen = traced("dungeon", "diablo", "ground_effects", "glow_volumes", "sprites", "outline")
    assert all(share(seen[name]) > 0.01 for name in ("ground_effects", "glow_volumes", "sprites"))
    scene = made("dungeon")
    (index,) = np.flatnonzero(scene.tags["selected"])
    camera = scene.cameras[0]
    x, y, z = camera.axes() @ (scene.transforms[index, :3, 3] + (0, 1, 0) - camera.eye)
    place = (27, 48) + np.array([-y, x]) / z * 27 / np.tan(np.radians(camera.fov / 2))
    halo = np.argwhere(np.abs(seen["outline"]).max(axis=2) > 0.1)
    assert len(halo) > 10 and np.linalg.norm(halo - place, axis=1).max() < 12
    assert camera.axes()[2, 1] < -0.6


def test_the_courtyard_has_shafts_with_shade_between_and_a_floor_of_rats(traced):
    pixels, seen = traced("courtyard", "plague", "god_rays", "gbuffer")
    left, between, right = (seen["god_rays added"][26:31, x : x + 3, 0].mean() for x in (50, 58, 66))
    assert min(left, right) > 1.5 * between and share(seen["god_rays"], 0.5) > 0.2
    assert made("courtyard").tags["animal"].sum() == 5000
    assert (seen["gbuffer"]["albedo"][42:].max(axis=2) < 0.1).mean() > 0.2
    assert pixels[:12, :30].max() < 240  # no panel of figures, since no policy was asked for


@pytest.mark.parametrize("name", NAMES)
def test_a_showcase_is_the_same_every_time(name):
    first, again = made(name), afresh(name)
    assert np.array_equal(first.transforms, again.transforms)
    assert (first.lights, first.effects, first.cameras) == (again.lights, again.effects, again.cameras)
    assert np.array_equal(first.lighting.sky, again.lighting.sky)
    for a, b in zip(first.meshes, again.meshes, strict=True):
        assert np.array_equal(a.positions, b.positions) and np.array_equal(a.colours, b.colours)


def test_what_is_given_wins_and_the_rest_is_the_showcases():
    scene = made("corridor")
    picture = sandbox.trace(scene, size=(8, 8), spp=1, frame=bare, sun_irradiance=2, fov=30)
    assert (picture.settings.frame, picture.lighting.sun_irradiance, picture.camera.fov) == (bare, 2, 30)
    assert picture.settings.exposure == scene.settings["exposure"]
    assert picture.lighting.sky == scene.lighting.sky and picture.camera.eye == scene.cameras[0].eye


def test_a_changed_showcase_keeps_its_suggestions():
    scene, shift = made("corridor"), np.eye(4)
    shift[0, 3] = 5
    changed = scene.replaced(effects=Fog()).transformed(shift)
    assert (changed.lighting, changed.settings) == (scene.lighting, scene.settings)
    assert changed.effects[0].position == (5, 0, 0) and np.allclose(changed.walk[0], changed.cameras[0].eye)


def test_a_flight_and_a_view_begin_with_its_camera_light_and_recipe(tmp_path, monkeypatch):
    scene = made("corridor").replaced()
    scene.settings = {"frame": lambda shot: shots.append(shot) or bare(shot)}
    shots, camera = [], scene.cameras[0]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sandbox.worlds, "showcase", lambda name: scene)
    assert main(f"fly showcase:corridor --frames 2 {TINY}".split()) == 0 and Path("corridor-fly.gif").exists()
    flown, last = shots[0], shots[-1].lens.camera
    shots.clear()
    prepare(scene, size=(16, 9), spp=1)
    for shot in (flown, shots[0]):
        assert shot.lighting is scene.lighting and shot.lens.camera.fov == camera.fov
        assert np.allclose(shot.lens.camera.axes(), camera.axes()) and shot.lens.camera.eye == camera.eye
    assert np.allclose(last.eye, scene.walk[-1]) and default_path(scene, frames=2, fov=20)[0].fov == 20


@pytest.mark.parametrize("spec", ["showcase", "showcase:", "showcase:castle", "showcase:stage"])
def test_an_unknown_showcase_is_refused_with_the_names(spec, capsys):
    assert main(["info", spec]) == 2
    assert "village, corridor, dungeon, courtyard" in capsys.readouterr().err
