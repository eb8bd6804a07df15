import numpy as np
import pytest
from scipy import ndimage

import sandbox
from kernels.arrays import Array
from kernels.core.filters import upsample
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, unpack_channels
from sandbox import passes
from tests.passes.traced.yards import CAMERA, ambient, block, blotch_error, render, yard

SIZE = (97, 71)


def within_a_frame(work):
    """What `work(shot, gbuffer)` gives for two blocks on a floor, and the picture."""
    blocks = [block((-1, 0, 1), (2, 1.5, 3)), block((-3, 0, -2), (1, 3, -1)), block((-9, -1, -9), (9, 0, 9))]
    found = []

    def recipe(shot):
        found.append(work(shot, passes.gbuffer(shot)))
        return passes.Buffer.of_size(*shot.size)

    picture = sandbox.Renderer(sandbox.Scene(blocks), frame=recipe, size=SIZE, spp=1).render(CAMERA)
    return found[0], picture


def plane_numbers(shot, gbuffer):
    """A number for each plane along the axes, and 0 for the sky."""
    count = gbuffer.width * gbuffer.height
    rows = Array(count, width=CHANNEL_COUNT)
    unpack_channels(gbuffer, count, rows)
    normals, points = (
        rows.read()[:, CHANNELS["normal"]],
        gbuffer.anchors.read()[:count, :3] + shot.scene.origin,
    )
    numbers = np.round(normals @ (100, 200, 300) + 10 * (normals * points).sum(axis=1))
    return passes.Buffer.of(numbers.reshape(gbuffer.height, gbuffer.width))


def test_edges_lie_where_planes_end():
    (edges, planes), _ = within_a_frame(lambda s, g: (passes.edges(s, g).read(), plane_numbers(s, g).read()))
    cross = ndimage.generate_binary_structure(2, 1)
    expected = ndimage.morphological_gradient(planes, footprint=cross, mode="nearest") > 0
    assert 0.03 < expected.mean() < 0.2
    np.testing.assert_array_equal(edges, expected)


def test_a_blur_within_edges_smooths_noise_and_crosses_none():
    noise = np.random.default_rng(0).normal(0, 0.1, SIZE[::-1])

    def work(shot, gbuffer):
        planes, edges = plane_numbers(shot, gbuffer).read(), passes.edges(shot, gbuffer)
        return passes.blur_within(shot, passes.Buffer.of(planes + noise), edges, sigma=3).read() - planes

    left, _ = within_a_frame(work)
    assert np.abs(left).max() <= np.abs(noise).max() + 1e-3 and left.std() < 0.55 * noise.std()


def test_edges_keep_upsampling_on_its_own_surface():
    def work(shot, gbuffer):
        small = []

        def noted(shot, half):
            small.extend([plane_numbers(shot, half), passes.depth(shot, half)])
            return small[0]

        guided = passes.at_half_size(shot, gbuffer, noted)
        by_depth, whole = upsample(*small, passes.depth(shot, gbuffer)), plane_numbers(shot, gbuffer).read()
        return [(np.abs(result.read() - whole) > 2).mean() for result in (guided, by_depth)]

    (guided, by_depth), _ = within_a_frame(work)
    assert guided < 0.003 and guided < 0.2 * by_depth


def test_light_at_half_size_is_close_for_a_quarter_of_the_rays():
    scene, whole, half = yard(), passes.RayCount(), passes.RayCount()
    reference = render(scene, ambient(count=whole), spp=64)
    picture = render(
        scene,
        lambda shot: passes.at_half_size(shot, passes.gbuffer(shot), passes.traced_light, count=half),
        spp=64,
    )
    assert blotch_error(picture, reference, 4) < 0.05 and half.rays == pytest.approx(whole.rays / 4, rel=0.1)
