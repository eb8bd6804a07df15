"""Both frames against Mitsuba's path tracer: the mean within 1%, and every pixel within its noise."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from light_scenes import blocks, both_frames, render
from scipy import stats

import sandbox
from benchmarks.workloads import SUN, load_view

mi = pytest.importorskip("mitsuba")

SIZE, SEEDS, SPP, BOUNCES = (64, 48), 24, 16, 3
SKY = (0.4, 0.6, 0.9)
DAYLIGHT = {"cornell": 0, "staircase": 0, "munich": 1}


@cache
def peer_pictures(name, assets):
    from benchmarks.mitsuba_peer import scene_of

    mi.set_variant("scalar_rgb")
    if assets:
        scene, camera = load_view(assets, name)
    else:
        scene = sandbox.load(Path(__file__).parents[2] / "data/cornell.obj")
        camera = sandbox.Camera((0.1, 1.05, 3.4), (0, 1, 0), 38)
    lighting = sandbox.Lighting(SUN, 3 * DAYLIGHT[name], np.multiply(SKY, DAYLIGHT[name]))
    peer = scene_of(scene, camera, SIZE, BOUNCES, lighting.sun_irradiance, lighting.sky.zenith)
    pictures = np.array([mi.render(peer, spp=2 * SPP, seed=seed) for seed in range(SEEDS)], float)
    return (scene, camera, lighting), pictures


def z_scores(ours, theirs, side):
    """Welch's test of each block's brightness over seeds, as the normal deviate of the same p-value."""
    a, b = (np.array([blocks(image, side).sum(axis=2).ravel() for image in each]) for each in (ours, theirs))
    # The floor stands for rounding, where neither has noise: the GBuffer holds an albedo to 0.1%.
    errors = [(x.var(axis=0, ddof=1) + (1e-3 * x.mean(axis=0)) ** 2 * SEEDS) / SEEDS + 1e-30 for x in (a, b)]
    freedom = (SEEDS - 1) * sum(errors) ** 2 / (errors[0] ** 2 + errors[1] ** 2)
    t = (a.mean(axis=0) - b.mean(axis=0)) / np.sqrt(sum(errors))
    return np.sign(t) * stats.norm.isf(stats.t.sf(np.abs(t), freedom))


def within_noise(ours, theirs):
    """No pixel or block beyond Bonferroni's bound for 1 in 1,000, and no wider a spread than chance gives."""
    for side in (1, 8):
        z = z_scores(ours, theirs, side)
        if np.abs(z).max() > stats.norm.isf(0.0005 / len(z)) or (z**2).mean() > 1.1 + 4 * np.sqrt(2 / len(z)):
            return False
    return True


@both_frames
@pytest.mark.parametrize("name", DAYLIGHT)
def test_pictures_agree_with_mitsuba(name, frame, request):
    view, theirs = peer_pictures(name, None if name == "cornell" else request.getfixturevalue("assets"))
    settings = {"frame": frame, "size": SIZE, "spp": SPP, "bounces": BOUNCES}
    ours = np.array([render(*view, **settings, seed=seed) for seed in range(SEEDS)])

    ratios, z = ours.mean(axis=(0, 1, 2)) / theirs.mean(axis=(0, 1, 2)), z_scores(ours, theirs, 1)
    error = np.hypot(*(stats.sem(x.mean(axis=(1, 2, 3))) / x.mean() for x in (ours, theirs)))
    print(f"{name}, {frame}: mean {ours.mean() / theirs.mean() - 1:+.2%} +- {error:.2%}", end=", ")
    print(f"z has RMS {np.sqrt((z**2).mean()):.2f} and peak {np.abs(z).max():.1f}")
    np.testing.assert_allclose(ratios, 1, rtol=0.01)
    assert within_noise(ours, theirs)
    assert not within_noise(1.03 * ours, theirs), "too noisy to notice an error of 3%"
