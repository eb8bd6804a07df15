import numpy as np
import pytest

import sandbox
from benchmarks.display import metro, re2
from kernels import launch
from kernels.arrays import Array
from sandbox import Camera, InputError, passes
from tests.passes.display.screens import CARD, emitted, flat, once

SUNNY = sandbox.Lighting(sun=(0.3, 0.5, -1))


def others(shot, light, surfaces):
    light = passes.upscale(shot, light)
    picture = passes.lens_dirt(shot, passes.bloom(shot, light))
    picture = passes.outline(shot, passes.tone_map(shot, picture, None, passes.grading(shot)), surfaces, 0)
    return light, passes.fxaa(shot, passes.distort(shot, picture, passes.heat(shot)))


def renderer_of(chain, size, scale=1, spp=1):
    def recipe(shot):
        return chain(shot, *emitted(shot, jitter=True, scale=scale))

    return sandbox.Renderer(CARD, SUNNY, frame=recipe, size=size, spp=spp)


def walk(renderer, frames=3):
    return [renderer.render(Camera((0.2 * k, 0, 4), (0.2 * k, 0, 0), 90)) for k in range(frames)]


@pytest.mark.parametrize("chain", [metro, re2, others])
@pytest.mark.parametrize(("size", "scale"), [((1, 1), 1), ((3, 70), 0.1), ((67, 41), 0.6)])
def test_a_chain_repeats_at_any_size(chain, size, scale):
    for one, other in zip(*(walk(renderer_of(chain, size, scale, 2)) for _ in range(2)), strict=True):
        assert np.isfinite(one.linear).all() and np.array_equal(one.pixels, other.pixels)
    assert 40 < one.pixels.mean() < 220


@pytest.mark.parametrize("chain", [metro, re2])
def test_a_steady_chain_has_few_launches_and_reads_nothing_back(chain, monkeypatch):
    launches, call = [], launch._Kernel.__call__

    def watched(shot, *inputs):
        with monkeypatch.context() as patch:
            if shot.number == 2:
                patch.setattr(launch._Kernel, "__call__", lambda *given: launches.append(call(*given)))
                patch.delattr(Array, "read_into")
            return chain(shot, *inputs)

    walk(renderer_of(watched, (64, 48)))
    assert 5 <= len(launches) <= 8


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda s: passes.tone_map(s, flat(1), 2.0), "what exposure or white_point gives"),
        (lambda s: passes.tone_map(s, flat(1), None, "warm"), "what the grading pass gives"),
        (lambda s: passes.grading(s, "hot"), "neither a .cube file nor one of the looks"),
        (lambda s: passes.grading(s, "absent.cube"), "absent.cube"),
        (lambda s: passes.grading(s, np.zeros((2, 3, 2, 3))), "three equal sides"),
        (lambda s: passes.taa(s, flat(1), passes.gbuffer(s, scale=0.5)), "must be 32 x 24"),
        (lambda s: passes.bloom(s, flat(1), over=flat(1)), "together"),
        (lambda s: passes.bloom(s, passes.Buffer.of_size(0, 0)), "no pixels"),
        (lambda s: passes.lens_dirt(s, flat(1)), "what the bloom pass gives"),
        (lambda s: passes.distort(s, flat(1), flat(1)), "must have 2 channels"),
        (lambda s: passes.motion_blur(s, flat(1), None), "what the gbuffer pass gives"),
        (lambda s: passes.outline(s, *emitted(s), "nobody"), "no tag or instance called 'nobody'"),
        (lambda s: passes.outline(s, *emitted(s), [5]), "out of range"),
        (lambda s: passes.outline(s, *emitted(s), [True, True]), "a bool for each of 1"),
        (lambda s: passes.interface(s, flat(1), 3), "must be a str"),
    ],
)
def test_a_mistake_is_named(work, message):
    with pytest.raises(InputError, match=message):
        once(work)
