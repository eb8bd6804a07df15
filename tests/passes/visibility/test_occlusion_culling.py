"""Occlusion culling draws less, and changes no bit of the GBuffer."""

import numpy as np
import pytest

import sandbox
from kernels.raster.gbuffer import GBufferPass
from sandbox import Camera, Material, Mesh
from sandbox.device.editing import EditableScene
from sandbox.device.scene import on_device
from sandbox.device.view import Lens, axes_towards, orthographic_view, wandering_jitter
from sandbox.frames import passes
from tests.raster.drawing import card, placed

SIZE = (157, 91)
AHEAD = Camera((0, 0, 6), (0, 0, 0))


class Both:
    """Draws each view with and without culling."""

    def __init__(self, on):
        self.on = on
        self.passes = [GBufferPass(on.geometry, on.materials, on.draw_list, SIZE[0] * SIZE[1]) for _ in "ab"]

    def share_drawn(self, view, seed=0):
        if isinstance(view, Camera):
            view = Lens(view, SIZE, self.on).view(wandering_jitter(seed))
        plain, culled = (
            draw(view, view.projection, seed, occlusion=culls)
            for draw, culls in zip(self.passes, (False, True), strict=True)
        )
        self.words = plain.words.read()
        np.testing.assert_array_equal(culled.words.read(), self.words)
        shown = self.words[:, 7] != 0
        np.testing.assert_array_equal(culled.sources.read()[shown], plain.sources.read()[shown])
        whole, part = (draw.drawn_clusters() for draw in self.passes)
        return part / max(whole, 1)


def heap(random, triangles=200):
    corners = random.normal(size=(triangles, 1, 3)) * 0.3 + random.normal(size=(triangles, 3, 3)) * 0.2
    return Mesh(corners.reshape(-1, 3), np.arange(3 * triangles).reshape(-1, 3), Material())


def walled(wall):
    """A wall that fills the view, and heaps far behind it."""
    random = np.random.default_rng(0)
    places = np.vstack([(0, 0, 0), random.uniform((-9, -5, -200), (9, 5, -60), (50, 3))])
    return on_device(placed([wall, heap(random)], [0] + [1] * 50, places, [9] + [1] * 50))


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_views_gives_the_same_gbuffer(seed):
    random = np.random.default_rng(seed)
    fading = [(1, 1, 1, 0), (1, 1, 1, 1), (1, 1, 1, 1), (1, 1, 1, 0)]
    meshes = [heap(random), card(), card(two_sided=False)]
    meshes += [card(colours=fading, alpha_mode=mode) for mode in ("mask", "blend")]
    places = np.round(random.uniform(-12, 12, (300, 3)))  # so that many cards share a plane
    both = Both(on_device(placed(meshes, np.arange(300) % 5, places, 3 ** random.uniform(-3, 1.3, 300))))
    shares = []
    for _ in range(5):
        eye, way = random.uniform(-14, 14, 3), random.normal(size=3)
        for step in range(3):
            shares.append(both.share_drawn(Camera(eye + 0.02 * step * way, 0.3 * step * way), step))
        if seed == 0:
            both.share_drawn(orthographic_view(eye, axes_towards(-eye), (20, 12), SIZE))
    assert min(shares) < 0.7


def test_a_wall_hides_what_is_behind_it_at_once_and_afterwards():
    both = Both(walled(card()))
    assert [both.share_drawn(AHEAD, frame) for frame in range(3)] == [1 / 201] * 3


def test_a_wall_hides_nothing_where_its_alpha_test_fails():
    both = Both(walled(card(opacity=0.1, alpha_mode="mask")))
    assert min(both.share_drawn(AHEAD, frame) for frame in range(2)) > 0.9


def test_a_wall_that_has_moved_hides_nothing_where_it_was():
    scene = EditableScene(walled(card()))
    both = Both(scene)
    assert both.share_drawn(AHEAD) < 0.01
    scene.place(np.array([0]), None)
    assert both.share_drawn(AHEAD) > 0.9
    assert both.words[:, 7].any()


def test_far_fewer_triangles_are_drawn_in_a_street():
    world = sandbox.worlds.open_world(seed=1, size=250)
    both, street = Both(on_device(world)), sandbox.paths.walk(world, frames=9)[0]
    assert max(both.share_drawn(street, frame) for frame in range(2)) < 0.3


def test_a_recipe_may_ask_for_it():
    def drawn(occlusion):
        counts = []

        def recipe(shot):
            surfaces = passes.gbuffer(shot, occlusion=occlusion)
            counts.append(shot.kept.gbuffer(shot.scene).drawn_clusters())
            return passes.combine(shot, surfaces)

        scene = placed([card(), card()], [0, 1], [(0, 0, 0), (0, 0, -90)], [9, 1])
        sandbox.Renderer(scene, frame=recipe, size=(16, 9), spp=2).render(AHEAD)
        return counts

    assert (drawn(None), drawn(True)) == ([2, 2], [1, 1])
