"""Orthographic views, depth-only drawing and choices of draws, against rays."""

import numpy as np
import pytest

from kernels.core.buffers import Buffer
from kernels.core.view import Views
from kernels.raster import depths
from kernels.raster.gbuffer import GBufferPass
from sandbox import Material, Mesh, RayCaster
from sandbox.device.scene import on_device
from sandbox.device.view import axes_towards, orthographic_view, pinhole_view
from tests.raster.drawing import card, placed

GLASS = {"transmission": 1.0}


def litter():
    random = np.random.default_rng(1)
    corners = random.normal(size=(90, 1, 3)) * 0.4 + random.normal(size=(90, 3, 3)) * 0.3
    heap = Mesh(corners.reshape(-1, 3), np.arange(270).reshape(-1, 3), Material())
    holed = card(colours=[(1, 1, 1, 0), (1, 1, 1, 1), (1, 1, 1, 1), (1, 1, 1, 0)], alpha_mode="mask")
    return placed([heap, holed, card()], [0] * 6 + [1, 1, 2], random.uniform(-2, 2, (9, 3)), [1] * 8 + [6])


def traced_depths(scene, view):
    y, x = np.mgrid[: view.height, : view.width].reshape(2, -1, 1)
    across, eye = x * view.step_x + y * view.step_y, view.projection.eye + on_device(scene).origin
    starts, directions = (eye + across, view.corner) if view.orthographic else (eye, view.corner + across)
    starts, directions = np.broadcast_arrays(starts, directions)
    lengths = np.linalg.norm(directions, axis=1)
    hits = RayCaster(scene).intersect(starts, directions / lengths[:, None])
    return np.where(hits.hit, hits.t / lengths, depths.EMPTY).reshape(view.height, view.width)


def drawn_depths(scene, views, corners, atlas, **keywords):
    on = on_device(scene)
    table = Views.of(views, corners)
    depths.DepthRasteriser().draw(on.geometry, on.materials, on.draw_list, table, atlas, **keywords)
    return atlas.read()


@pytest.mark.parametrize("most_jobs", [1 << 23, 20])
def test_each_rectangle_holds_what_rays_find_and_the_rest_is_untouched(most_jobs, monkeypatch):
    monkeypatch.setattr(depths, "_MOST_JOBS", most_jobs)
    scene, ways = litter(), np.random.default_rng(2).normal(size=(5, 3))
    views = [orthographic_view(-20 * axes_towards(ways[0])[2], axes_towards(ways[0]), (7, 5), (250, 200))]
    views += [orthographic_view((0, 0, 0), axes_towards(ways[1]), (4, 4), (33, 47))]
    views += [pinhole_view((0.1, 0.2, 0.3), axes_towards(way), 90, (40, 40), 1e-4) for way in ways[2:]]
    corners = [(3, 60), (0, 1), (50, 2), (100, 3), (140, 4)]
    atlas = drawn_depths(scene, views, corners, Buffer.of(np.full((260, 256), 7.0)))
    for view, (left, top) in zip(views, corners, strict=True):
        part = atlas[top : top + view.height, left : left + view.width]
        assert np.isclose(part, traced_depths(scene, view), rtol=1e-3, atol=1e-4).mean() > 0.997
        part[:] = 7
    assert (atlas == 7).all()


def test_an_orthographic_gbuffer_holds_what_rays_find():
    scene, axes = litter(), axes_towards((1, -2, -3))
    on, view = on_device(scene), orthographic_view(-20 * axes[2], axes, (16, 12), (60, 50))
    gbuffer = GBufferPass(on.geometry, on.materials, on.draw_list, 3000)(view, view.projection, 0)
    depth, expected = gbuffer.words.read()[:, 7].view(np.float32), traced_depths(scene, view).ravel()
    assert np.isclose(np.where(depth > 0, depth, depths.EMPTY), expected, rtol=1e-4).mean() > 0.997
    offsets = (gbuffer.anchors.read()[:, :3] - view.projection.eye)[depth > 0]
    np.testing.assert_allclose(offsets @ view.projection.to_x, np.flatnonzero(depth > 0) % 60, atol=0.02)


def stack():
    """From the front: a speck, two panes, the back of a one-sided card, and a wall."""
    meshes = [card(), card(**GLASS), card(two_sided=False)]
    places = [(0, 0, z) for z in (-2, -1, 0, 1, 2)]
    return placed(meshes, [0, 1, 1, 2, 0], places, [0.1, 1, 1, 1, 1])


AHEAD = orthographic_view((0.01, 0.02, -3), axes_towards((0, 0, 1)), (1, 1), (5, 5))


@pytest.mark.parametrize(
    ("chosen", "depth"),
    [
        ({}, 1),
        ({"least_pixels": 2}, 2),
        ({"least_pixels": 2, "glass": False}, 4),
        ({"opaque": False}, 2),
        ({"instances": [4, 2, 2]}, 3),
        ({"instances": np.arange(5) == 4}, 5),
        ({"instances": []}, depths.EMPTY),
    ],
)
def test_a_choice_takes_only_its_draws(chosen, depth):
    scene = stack()
    atlas = drawn_depths(
        scene, [AHEAD], [(0, 0)], Buffer.of_size(5, 5, 1), choice=on_device(scene).choose(**chosen)
    )
    assert atlas[2, 2] == pytest.approx(depth)


def test_depths_may_be_drawn_over_others_but_not_outside_the_atlas():
    atlas = drawn_depths(stack(), [AHEAD], [(0, 0)], Buffer.of(np.full((5, 5), 1.5)), clear=False)
    assert (atlas[2, 2], atlas[0, 0]) == pytest.approx((1, 1.5))
    with pytest.raises(ValueError, match="rectangle"):
        drawn_depths(stack(), [AHEAD], [(1, 0)], Buffer.of_size(5, 5, 1))


def test_glass_is_peeled_from_the_front():
    on, view = on_device(stack()), pinhole_view((0, 0, -3), axes_towards((0, 0, 1)), 10, (1, 1), 1e-4)
    draw, glass = GBufferPass(on.geometry, on.materials, on.draw_list, 1), on.choose(opaque=False)
    layers = [draw(view, view.projection, 0, None, glass, k > 0).words.read()[0, 7] for k in range(3)]
    assert np.array(layers).view(np.float32) == pytest.approx([2, 3, 0])
