import math

import numpy as np
import pytest
from gltf_builder import Builder, data_uri, png
from PIL import Image

from sandbox.errors import SceneWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model(tmp_path):
    return Builder(tmp_path)


def test_defaults_are_those_of_the_specification(model):
    (material,) = model.read().materials
    assert (material.diffuse, material.metallic, material.roughness) == ((1, 1, 1), 1, 1)
    assert material.specular == pytest.approx((0.04,) * 3)
    assert not material.two_sided and material.alpha_mode == "opaque" and not any(material.emission)


@pytest.mark.parametrize("mode, opacity", [("OPAQUE", 1), ("MASK", 0.4), ("BLEND", 0.4)])
def test_factors(model, mode, opacity):
    pbr = {"baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6}
    extensions = {
        "KHR_materials_emissive_strength": {"emissiveStrength": 10},
        "KHR_materials_ior": {"ior": 3},
        "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [1, 0, 8]},
    }
    alpha = {"alphaMode": mode, "alphaCutoff": 0.3, "doubleSided": True}
    model.material(pbrMetallicRoughness=pbr, emissiveFactor=[1, 0.5, 0], extensions=extensions, **alpha)
    (material,) = model.read().materials
    assert (material.diffuse, material.metallic, material.roughness) == ((0.1, 0.2, 0.3), 0.5, 0.6)
    assert (material.alpha_mode, material.opacity, material.alpha_cutoff) == (mode.lower(), opacity, 0.3)
    assert material.emission == (10, 5, 0) and material.specular == (0.125, 0, 0.5) and material.two_sided


def test_each_texture_reaches_its_slot(model):
    base, metal, normal, occlusion, glow = ({"index": model.texture((i, 0, 0, 9))} for i in range(5))
    model.material(
        pbrMetallicRoughness={"baseColorTexture": base, "metallicRoughnessTexture": metal},
        normalTexture={**normal, "scale": 2},
        occlusionTexture={**occlusion, "strength": 0.5},
        emissiveTexture=glow,
    )
    (material,) = model.read().materials
    for i, slot in enumerate(["diffuse", "metal_rough", "normal", "occlusion", "emission"]):
        assert (getattr(material, f"{slot}_texture").pixels == (i, 0, 0, 9)).all()
    assert (material.normal_scale, material.occlusion_strength) == (2, 0.5)


def test_samplers_and_transforms_share_one_image(model):
    image = model.add("images", uri=data_uri(png((1, 2, 3, 4))))
    sampler = model.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728)
    transform = {"KHR_texture_transform": {"offset": [5, 6], "scale": [2, 3], "rotation": math.pi / 2}}
    model.material(
        normalTexture={"index": model.add("textures", source=image)},
        emissiveTexture={
            "index": model.add("textures", source=image, sampler=sampler),
            "extensions": transform,
        },
    )
    (material,) = model.read().materials
    plain, other = material.normal_texture, material.emission_texture
    assert plain.pixels is other.pixels
    assert (plain.wrap, plain.nearest, plain.uv_transform) == (("repeat",) * 2, False, (1, 0, 0, 0, 1, 0))
    assert (other.wrap, other.nearest) == (("clamp", "mirror"), True)
    assert np.allclose(other.uv_transform, (0, 3, 5, -2, 0, 6))


@pytest.mark.parametrize("name, format", [("MSFT_texture_dds", "DDS"), ("EXT_texture_webp", "WEBP")])
@pytest.mark.parametrize("with_lost_source", [False, True])
def test_an_extensions_image_stands_in_for_the_source(model, name, format, with_lost_source):
    Image.new("RGBA", (4, 4), (9, 8, 7, 255)).save(model.folder / "image", format, lossless=True)
    fields = {"source": model.add("images", uri="absent.png")} if with_lost_source else {}
    texture = model.add("textures", extensions={name: {"source": model.add("images", uri="image")}}, **fields)
    model.material(normalTexture={"index": texture})
    model.json["extensionsRequired"] = [name]
    assert (model.read().materials[0].normal_texture.pixels == (9, 8, 7, 255)).all()


def test_any_two_uv_sets_are_read_and_a_third_is_named(model):
    texture = model.texture()
    model.attributes.update({f"TEXCOORD_{n}": model.accessor([[n, n]] * 3) for n in (1, 2, 3)})
    moved = {"index": texture, "texCoord": 0, "extensions": {"KHR_texture_transform": {"texCoord": 1}}}
    pbr = {"baseColorTexture": {"index": texture, "texCoord": 3}}
    pbr["metallicRoughnessTexture"] = pbr["baseColorTexture"]
    model.material(pbrMetallicRoughness=pbr, emissiveTexture=moved, occlusionTexture={"index": texture})
    with pytest.warns(SceneWarning, match="occlusionTexture on a third UV set"):
        (mesh,) = model.read().meshes
    (material,) = mesh.materials
    assert (mesh.uvs == 3).all() and (mesh.second_uvs == 1).all() and not material.occlusion_texture
    textures = material.diffuse_texture, material.emission_texture, material.metal_rough_texture
    assert [texture.uv_set for texture in textures] == [0, 1, 0]


@pytest.mark.parametrize("name", ["absent.png", "broken.png"])
def test_a_lost_emissive_texture_is_named_and_does_not_glow(model, name):
    (model.folder / "broken.png").write_bytes(png((0, 0, 0, 0))[:40])
    texture = model.add("textures", source=model.add("images", uri=name))
    model.material(emissiveFactor=[1, 1, 1], emissiveTexture={"index": texture})
    with pytest.warns(SceneWarning, match=name):
        (material,) = model.read().materials
    assert material.emission_texture is None and not any(material.emission)


def test_specular_glossiness_becomes_matte(model):
    model.material(extensions={"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}})
    with pytest.warns(SceneWarning, match="pbrSpecularGlossiness"):
        (material,) = model.read().materials
    assert (material.diffuse, material.metallic, material.specular) == ((1, 0, 0), 0, (0, 0, 0))


def test_unlit_keeps_only_its_colour(model):
    texture = {"index": model.texture()}
    pbr = {"baseColorFactor": [1, 0, 0, 1], "baseColorTexture": texture}
    fallback = {"emissiveFactor": [1, 1, 1], "normalTexture": texture}
    model.material(pbrMetallicRoughness=pbr, extensions={"KHR_materials_unlit": {}}, **fallback)
    (material,) = model.read().materials
    assert material.unlit and material.diffuse == (1, 0, 0) and material.diffuse_texture
    assert not (any(material.emission) or material.normal_texture or material.metallic)


@pytest.mark.parametrize("thickness", [0, 0.1])
def test_glass(model, thickness):
    glass = {"transmissionFactor": 0.75, "transmissionTexture": {"index": model.texture((7, 0, 0, 0))}}
    extensions = {"transmission": glass, "ior": {"ior": 1.33}, "volume": {"thicknessFactor": thickness}}
    model.material(extensions={f"KHR_materials_{name}": fields for name, fields in extensions.items()})
    (material,) = model.read().materials
    assert (material.transmission, material.ior, material.solid) == (0.75, 1.33, thickness > 0)
    assert material.transmission_texture.pixels[0, 0, 0] == 7


def test_factors_out_of_range_are_clamped(model):
    model.material(pbrMetallicRoughness={"baseColorFactor": [2, -1, 0.5, 1]})
    with pytest.warns(SceneWarning, match="clamped"):
        assert model.read().materials[0].diffuse == (1, 0, 0.5)
