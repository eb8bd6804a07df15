"""Other people's scenes, and the generated world."""

import numpy as np
import pytest
from stream_scenes import assert_record_is_true

import sandbox
from sandbox import ABSENT, RayCaster, Renderer, Streamer, paths
from sandbox.policies.base import NAMES
from tests.oracles import unit

BUILT_IN = sorted(name for name, kind in NAMES.items() if kind.__module__.startswith("sandbox."))
MODES = ["metro:distance", "metro:frustum", "unreal:both", "unreal:behind", "unity:sphere", "unity:angle"]


@pytest.mark.parametrize(
    ("file", "radii", "tile_size"),
    [
        ("munich/munich.glb", (50, 150, 400), 64),
        ("san_francisco/san_francisco.glb", (50, 150, 400), 64),
        ("lost_empire/lost_empire.obj", (10, 25, 60), 64),
        ("lost_empire/lost_empire.obj", (10, 25, 60), 16),
    ],
    ids=str,
)
def test_a_smaller_radius_takes_less_memory_and_rays_within_it_are_right(assets, file, radii, tile_size):
    file = assets / "scenes/outdoor" / file
    scene, path = sandbox.load(file), paths.read(file.with_name("view.json"), frames=8)
    directions, whole = unit(np.random.default_rng(0).normal(size=(500, 3))), RayCaster(scene)
    means = []
    for radius in radii:
        streamer, sizes, hits = Streamer(scene, f"radius:{radius}", tile_size=tile_size), [], 0
        for camera in path:
            record = streamer.step(camera)
            assert_record_is_true(streamer, record)
            sizes.append(record.bytes)
            met, expected = (c.intersect(camera.eye, directions, radius) for c in (streamer.caster(), whole))
            np.testing.assert_allclose(met.t, expected.t, rtol=1e-4)
            hits += met.hit.sum()
        assert hits > 1000
        means.append(np.mean(sizes))
    assert means[0] < means[1] < means[2] < whole.blas_bytes + whole.top_bytes


@pytest.fixture(scope="module")
def world():
    return sandbox.worlds.open_world(seed=1, size=128)


@pytest.mark.parametrize("spec", BUILT_IN + MODES)
def test_every_policy_streams_the_world(world, spec):
    renderer = Renderer(world, policy=spec, budget_mb=3, size=(16, 12), spp=1, bounces=1, denoise=False)
    for camera in paths.walk(world, frames=2):
        picture = renderer.render(camera)
        assert_record_is_true(renderer.streamer, picture.record)
        assert np.isfinite(picture.linear).all() and picture.linear.mean() > 0.01
    assert (renderer.streamer.levels != ABSENT).any() == (spec != "linger")  # which loads nothing by itself
