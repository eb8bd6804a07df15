"""A still picture ends as `trace` would make it."""

import numpy as np
import pytest
from view_scenes import ROOT, START, finish, opened, street, wound

import sandbox
from sandbox import Camera, Lighting, passes
from sandbox.inspector import views
from sandbox.viewer.refinement import Refinement
from sandbox.viewer.settings import CHANNELS, INSPECTED

SMALL = {"size": (64, 36), "bounces": 1, "lighting": Lighting()}


def distance(picture, truth):
    return np.abs(picture - truth).mean() / truth.mean()


def test_the_courtyard_comes_ever_closer_to_the_traced_one_even_at_one_sample_a_frame(monkeypatch):
    scene, own = sandbox.load(ROOT / "data/courtyard.glb"), SMALL | {"policy": "radius:3"}
    truth = sandbox.trace(scene, spp=256, denoise=False, seed=5, **own)
    view, errors = opened(wound(monkeypatch, 3e-5), scene, spp=128, **own), []
    while view.is_busy:
        view.frame()
        errors.append(distance(view.picture.linear, truth.linear))
    assert "finished with 128 samples" in view.figures["Picture"]
    assert errors[-1] < errors[30] < errors[6] < errors[0] and errors[-1] < 0.4 * errors[0]
    assert view.picture.linear.mean(axis=(0, 1)) == pytest.approx(truth.linear.mean(axis=(0, 1)), rel=0.01)
    assert np.abs(view.picture.pixels.mean() - truth.pixels.mean()) < 2
    everything = sandbox.trace(scene, spp=16, **SMALL)
    assert distance(everything.linear, truth.linear) > 3 * errors[-1]


@pytest.mark.parametrize("own", [{"frame": "reference"}, {"denoise": False, "miss": (1, 0, 0)}], ids=str)
def test_the_renderers_settings_are_passed_on(monkeypatch, own):
    view = finish(opened(wound(monkeypatch), spp=128, **own))
    truth = sandbox.trace(street(), spp=128, seed=1, **SMALL, **own)
    assert distance(view.picture.linear, truth.linear) < 0.02


def test_a_recipe_is_run_once_a_sample_and_shown_in_its_own_way(monkeypatch):
    def blinking(shot):
        level = np.full((shot.size[1], shot.size[0], 3), shot.number % 2)
        return passes.Buffer.of(1.0 + 2 * level), passes.Buffer.of(0.2 + 0.4 * level)

    view = finish(opened(wound(monkeypatch), frame=blinking, spp=10))
    assert view.picture.linear == pytest.approx(2) and (view.picture.pixels == 102).all()
    view.press("p")
    view.frame()
    assert view.time > 0


def test_nothing_is_left_of_an_earlier_view(monkeypatch):
    view, camera = finish(opened(wound(monkeypatch), spp=64)), Camera((0, 6, -30), (3, 1, -25))
    view.camera = camera
    truth = sandbox.trace(street(), camera, spp=64, **SMALL)
    assert distance(finish(view).picture.linear, truth.linear) < 0.02


def test_nothing_is_left_of_a_piece_that_lingered_and_went(monkeypatch):
    own = {"policy": "radius:4", "denoise": False, "sun": (-1, 0.6, 0)}
    view = opened(wound(monkeypatch), spp=16, linger=30, **own)
    lingering = finish(view).record.instances
    view.camera = camera = Camera((0, 1.5, 3), (0, 1.5, -10))
    for _ in range(20):
        view.frame()
    assert view.record.instances == lingering and view.is_busy
    before, truth = view.picture.linear, sandbox.trace(street(), camera, spp=64, **SMALL, **own)
    assert finish(view).record.instances == truth.record.instances < lingering
    changed = np.abs(before - truth.linear).sum(axis=2) > 0.5 * truth.linear.sum(axis=2)
    assert changed.sum() > 10
    assert view.picture.linear[changed].mean() == pytest.approx(truth.linear[changed].mean(), rel=0.02)


def test_a_policy_that_never_makes_up_its_mind_is_left_alone_once_the_player_stands(monkeypatch):
    def fickle(view):
        asked.append(view.frame)
        return np.where(view.instances % 2 == view.frame % 2, 0, sandbox.ABSENT)

    asked = []
    view = finish(opened(wound(monkeypatch), policy=fickle, spp=32, hysteresis=0, linger=5))
    assert asked == [0] and view.record.builds == 0 and view.record.instances == 6
    view.press("w")
    view.release("w")
    assert "finished with 32 samples" in finish(view).figures["Picture"] and asked == [*range(8)]


def test_it_does_not_finish_before_what_was_asked_for_has_been_loaded(monkeypatch):
    view = opened(wound(monkeypatch), policy="radius:12", spp=1, linger=0, latency=9, build_triangles=108)
    view.camera = camera = Camera((0, 1.5, -35), (0, 1.5, -40))
    view.frame()
    assert view.record.waiting == 6
    truth = sandbox.trace(street(), camera, policy="radius:12", spp=1, **SMALL).record
    assert (finish(view).record.waiting, view.record.instances) == (0, truth.instances)


def test_c_steps_through_channels_that_are_those_of_trace_and_the_inspector(monkeypatch):
    view, truth = (
        opened(wound(monkeypatch), spp=128, show_map=False),
        sandbox.trace(street(), spp=128, **SMALL),
    )
    for name in CHANNELS[1:]:
        view.press("c")
        assert view.channel == name and finish(view).pixels.shape == (36, 64, 3)
        if name in ("direct", "indirect"):
            assert view.picture.linear.mean() == pytest.approx(truth.channel(name).linear.mean(), rel=0.02)
        elif name in INSPECTED:
            plate = views.view(view.renderer.streamer, START, name, (64, 36))
            assert (view.picture.pixels == plate.pixels).all() and (view.pixels[:18] == plate.bare[:18]).all()
        else:
            assert view.picture.linear == pytest.approx(truth.channel(name).linear, abs=1e-3)
    view.press("c")
    assert view.channel == "picture"


def test_a_finished_view_renders_no_more_and_the_map_does_not_restart_it(monkeypatch):
    view = finish(opened(wound(monkeypatch)))
    frames, with_map = view.renderer.frame_number, view.pixels
    view.press("m")
    assert view.is_busy and (finish(view).pixels == view.picture.pixels).all()
    assert view.pixels is not with_map and view.renderer.frame_number == frames and view.camera == START


def test_a_denoisers_blur_goes_and_its_calm_stays():
    random, truth = np.random.default_rng(0), np.ones((32, 64, 3), np.float32)
    truth[:, :32:2], truth[:, 1:32:2] = 1.3, 0.7
    refinement, raws = Refinement(), []
    for samples in [1, 2, 4] * 40:
        raws.append((truth + random.normal(0, 0.4 / samples**0.5, truth.shape)).astype(np.float32))
        picture = refinement.add(np.ones_like(truth), samples, raws[-1])
    noise = 0.4 / refinement.samples**0.5
    assert (picture - truth)[:, :28].std() < 1.1 * noise and (picture - truth)[:, 36:].std() < 0.1 * noise
