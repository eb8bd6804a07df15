"""A variant gives the whole kernel's GBuffer, and has no code for what the scene does not use."""

import numpy as np
import pytest

from kernels.core import surface
from kernels.core.features import Features
from kernels.raster import gbuffer, rasterise, triangles
from sandbox import Camera, InputError, Scene, Texture
from sandbox.frames import passes
from tests.passes.visibility.looking import seen
from tests.raster.drawing import card, placed

CAMERA, SIZE = Camera((1, 0.5, 6), (1, 0, 0)), (48, 24)
NOISE = Texture(np.random.default_rng(0).integers(0, 256, (8, 8, 4)))
CARDS = {
    Features(0): card(),
    Features.NORMALS: card(normals=[(0.3, 0, 1)] * 4),
    Features.COLOURS: card(colours=np.eye(4)),
    Features.TEXTURES: card(diffuse_texture=NOISE),
    Features.TEXTURES | Features.NORMAL_MAPS: card(normal_texture=NOISE),
    Features.ALPHA_TESTS: card(opacity_texture=NOISE, alpha_mode="mask"),
    Features.GLASS: card(transmission=1.0),
    Features.UNLIT: card(unlit=True),
}


def variant(shot):
    return {"features": passes.material_features(shot)}


def assert_alike(scene):
    whole, lean = seen(scene, CAMERA, SIZE), seen(scene, CAMERA, SIZE, variant)
    for name in gbuffer.CHANNELS:
        np.testing.assert_allclose(getattr(lean, name), getattr(whole, name), atol=3e-3)


@pytest.mark.parametrize("expected", CARDS)
def test_a_scenes_features_are_found(expected):
    found = []
    seen(
        Scene(CARDS[expected]),
        CAMERA,
        (1, 1),
        lambda shot: found.append(passes.material_features(shot)) or {},
    )
    assert found == [expected]


def test_a_variant_with_some_features_gives_the_same_gbuffer():
    some = list(CARDS.values())[1::2]
    assert_alike(placed(some, range(4), [(2.1 * k - 2, 0, 0) for k in range(4)]))


def test_an_unused_feature_is_not_even_compiled(monkeypatch):
    seen(Scene(card()), CAMERA, SIZE)
    for kernel in (gbuffer._fill_gbuffer, rasterise._draw_clusters):
        kept = {key: made for key, made in kernel.variants.items() if Features(0) not in key}
        monkeypatch.setattr(kernel, "variants", kept)
    for module, name in ((surface, "sample_texture"), (surface, "vertex_colour"), (triangles, "is_solid")):
        monkeypatch.delattr(module, name)
    assert_alike(Scene(card()))


def test_other_things_are_no_features():
    with pytest.raises(InputError, match="material_features"):
        seen(Scene(card()), CAMERA, SIZE, lambda shot: {"features": True})
