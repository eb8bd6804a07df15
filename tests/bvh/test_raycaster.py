"""RayCaster as a caller meets it: shapes, alpha, bad input and memory."""

import gc
import weakref

import numpy as np
import pytest

from kernels.arrays import Array
from sandbox import Camera, InputError, Material, Mesh, RayCaster, Renderer, Scene, Texture
from tests.bvh.casting import assert_same_hits
from tests.oracles import affine, random_rays, random_scene

SQUARE = np.array([(0.0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
HALVES = [(0, 1, 2), (0, 2, 3)]
DOWN = (0, 0, -1)


@pytest.fixture(scope="module")
def square():
    return RayCaster(Scene(Mesh(SQUARE, HALVES)))


def test_one_ray(square):
    hits = square.intersect((0.75, 0.25, 3), (0, 0, -2))
    assert (hits.t.tolist(), hits.instance.tolist(), hits.triangle.tolist()) == ([1.5], [0], [0])
    np.testing.assert_allclose(hits.barycentrics, [(0.5, 0.25)], atol=1e-6)


def test_no_rays(square):
    hits = square.intersect(np.empty((0, 3)), DOWN)
    assert hits.t.shape == (0,) and hits.barycentrics.shape == (0, 2)
    assert square.occluded(np.empty((0, 3)), DOWN).shape == (0,)


def test_both_ends_of_a_ray_are_open(square):
    origins = [(0.5, 0.25, height) for height in (0, 1, 1, 1, 1)]
    limits = [np.inf, 1, 1.0001, 0, -np.inf]
    assert square.intersect(origins, DOWN, limits).hit.tolist() == [False, False, True, False, False]
    assert square.occluded(origins, DOWN, limits).tolist() == [False, False, True, False, False]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64, np.float16, np.float32])
def test_any_kind_of_number(dtype):
    caster = RayCaster(Scene(Mesh(SQUARE * 4 + (0, 0, 2), HALVES)))
    origins, directions = np.array([(1, 2, 0), (9, 9, 0)], dtype), np.array([(0, 0, 1)] * 2, dtype, order="F")
    assert caster.intersect(origins, directions, np.array([3, 3], dtype)).t.tolist() == [2, np.inf]


def test_more_rays_than_one_batch_and_then_fewer():
    rng = np.random.default_rng(0)
    scene = random_scene(rng, 3, 5)
    caster, (origins, directions) = RayCaster(scene), random_rays(rng, scene, 1001)
    before = caster.intersect(origins, directions)
    many = caster.intersect(np.tile(origins, (140, 1)), np.tile(directions, (140, 1)))
    np.testing.assert_array_equal(many.t, np.tile(before.t, 140))
    np.testing.assert_array_equal(many.triangle, np.tile(before.triangle, 140))
    assert_same_hits(caster.intersect(origins, directions), before)


@pytest.mark.parametrize("query", ["intersect", "occluded"])
@pytest.mark.parametrize(
    "origins, directions, max_t, message",
    [
        ((0, 0), DOWN, 1, "shape"),
        (0, DOWN, 1, "shape"),
        (np.zeros((2, 1)), DOWN, 1, "shape"),
        (np.zeros((2, 2, 3)), DOWN, 1, "shape"),
        (np.zeros((2, 3)), np.ones((3, 3)), 1, "shape"),
        (np.zeros((2, 3)), DOWN, (1, 2, 3), "shape"),
        ([(0, 0, 0), (0, 0)], DOWN, 1, "shape"),
        (("a", "b", "c"), DOWN, 1, "numbers"),
        (None, DOWN, 1, "numbers"),
        ((0, 0, 1j), DOWN, 1, "numbers"),
        ((0, 0, 1), DOWN, None, "number"),
        ((0, 0, 1), DOWN, "far", "number"),
        ((0, np.nan, 1), DOWN, 1, "finite"),
        ((0, 0, 1), (0, np.inf, 0), 1, "finite"),
        ((0, 0, 1), DOWN, np.nan, "NaN"),
        ((0, 0, 1), [DOWN, (0, 0, 0)], 1, "ray 1 is zero"),
    ],
)
def test_bad_rays_are_refused(square, query, origins, directions, max_t, message):
    with pytest.raises(InputError, match=message):
        getattr(square, query)(origins, directions, max_t)


def test_bad_scenes_and_back_ends_are_refused():
    with pytest.raises(InputError, match="expected a Scene"):
        RayCaster("scene.obj")
    with pytest.raises(InputError, match="back end"):
        RayCaster(Scene(Mesh(SQUARE, HALVES)), backend="abacus")
    for scale in (0, 1e-9, 1e12):
        with pytest.raises(InputError, match="across"):
            RayCaster(Scene(Mesh(SQUARE * scale, HALVES)))


def card_over_ground(material, shared):
    card = Mesh(SQUARE, HALVES, material, uvs=SQUARE[:, :2])
    transforms = [affine(1, (0, 0, -1)), affine(), affine(1, (5, 0, 0))]
    return RayCaster(Scene([Mesh(SQUARE, HALVES), card], [0, 1, 1][: 2 + shared], transforms[: 2 + shared]))


@pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])
@pytest.mark.parametrize("mode", ["mask", "opaque"])
@pytest.mark.parametrize("slot", ["diffuse_texture", "opacity_texture"])
def test_leaf_cards(shared, mode, slot):
    leaf = np.random.default_rng(1).random((8, 8)) < 0.5
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[..., 3 if slot == "diffuse_texture" else 0] = 255 * leaf
    caster = card_over_ground(Material(alpha_mode=mode, **{slot: Texture(pixels)}), shared)
    y, x = (np.mgrid[:8, :8].reshape(2, -1) + 0.5) / 8
    origins, solid = np.stack([x, y, np.ones(64)], axis=1), leaf.ravel() | (mode == "opaque")
    np.testing.assert_array_equal(caster.intersect(origins, DOWN).instance, np.where(solid, 1, 0))
    np.testing.assert_array_equal(caster.occluded(origins, DOWN, 1.5), solid)


@pytest.mark.parametrize("opacity", [0, 0.3, 1])
def test_a_blended_card_stops_its_share_of_rays(opacity):
    caster = card_over_ground(Material(alpha_mode="blend", opacity=opacity), shared=True)
    origins = np.tile((0.3, 0.6, 1), (20_000, 1))
    stopped = caster.occluded(origins, DOWN, 1.5)
    assert stopped.mean() == pytest.approx(opacity, abs=4 * np.sqrt(opacity * (1 - opacity) / 20_000))
    np.testing.assert_array_equal(caster.intersect(origins, DOWN).instance == 1, stopped)


def test_the_back_of_a_one_sided_surface_stops_rays():
    caster = RayCaster(Scene(Mesh(SQUARE, HALVES, Material(two_sided=False))))
    rays = [(0.3, 0.6, 1), (0.3, 0.6, -1)], [DOWN, (0, 0, 1)]
    assert caster.intersect(*rays).hit.all() and caster.occluded(*rays).all()


def test_scenes_live_side_by_side_and_a_caster_outlives_its_scene():
    casters = [RayCaster(Scene(Mesh(np.add(SQUARE, (0, 0, -depth)), HALVES))) for depth in (1, 2, 3)]
    gc.collect()
    assert [caster.intersect((0.3, 0.6, 0), DOWN).t[0] for caster in casters] == [1, 2, 3]


def test_dropping_a_scene_frees_its_device_data(monkeypatch):
    def use_a_scene():
        scene = random_scene(np.random.default_rng(2), 3, 5)
        RayCaster(scene).intersect((0, 0, 9), DOWN)
        Renderer(scene, size=(8, 8), spp=1).render(Camera((0, 0, 9), (0, 0, 0))).channel("depth")
        return scene

    use_a_scene()  # the first also makes tables that all scenes share
    made, make = [], Array.__init__

    def make_and_note(self, *arguments, **keywords):
        make(self, *arguments, **keywords)
        made.append(weakref.ref(self.storage))

    monkeypatch.setattr(Array, "__init__", make_and_note)
    scene = use_a_scene()
    assert any(storage() is not None for storage in made)
    del scene
    gc.collect()
    assert sum(storage() is not None for storage in made) == 0
