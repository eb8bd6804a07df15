"""Maps an MTL definition to a Material, allowing for what exporters really write."""

from dataclasses import replace
from typing import Any

import numpy as np

from sandbox.formats import mtl_textures as textures
from sandbox.formats.mtl_definition import Definition
from sandbox.formats.mtl_glass import glass
from sandbox.formats.mtl_textures import Images, Map
from sandbox.scene.material import Material, Texture

_FULL_HIGHLIGHT = 0.08  # the reflectance at a specular strength of 1, so that the usual 0.5 gives 4%
_MIRRORS = (3, 5, 6, 7)  # illum models with traced reflections; not 4, which Maya writes for everything


def to_material(definition: Definition, images: Images) -> Material:
    diffuse_map = images.read(definition, "map_kd")
    emission_map = images.read(definition, "map_ke")
    diffuse = _factor(definition.colour("kd"), diffuse_map, Material.diffuse)
    if diffuse.max() > 1:
        definition.warn("kd", f"Kd of material {definition.name!r} is above 1, and is clamped")
        diffuse = diffuse.clip(0, 1)
    clear = glass(definition, diffuse)
    gloss = _gloss(definition, images, diffuse, bool(clear))
    clear = clear if gloss else {}  # purely Lambertian
    opacity = clear.get("opacity") or _opacity(definition)
    alpha = _alpha(definition, images, diffuse_map.texture if diffuse_map else None, opacity)
    surface: dict[str, Any] = {"diffuse": tuple(diffuse), **gloss, **alpha, **clear}
    return Material(
        definition.name,
        emission=tuple(_factor(definition.colour("ke"), emission_map, Material.emission)),
        emission_texture=emission_map.texture if emission_map else None,
        **surface,
        **_relief(definition, images),
    )


def _factor(colour: np.ndarray | None, image: Map | None, default: tuple[float, ...]) -> np.ndarray:
    """Maya and 3ds Max write black beside a texture, where Blender writes nothing."""
    if image and (colour is None or not colour.any()):
        return np.ones(3)
    return np.array(default) if colour is None else colour


def _gloss(definition: Definition, images: Images, diffuse: np.ndarray, clear: bool) -> dict[str, Any]:
    blender = definition.from_blender
    ks, ns, illum = definition.colour("ks"), definition.number("ns"), definition.number("illum")
    roughness, metallic = definition.number("pr"), definition.number("pm")
    rough_map = images.read(definition, "map_pr", *(["map_ns"] if blender else []))
    metal_map = images.read(definition, "map_pm", *(["map_refl", "refl"] if blender else []))
    if blender and metallic is None and illum in (3, 6):
        ka = definition.colour("ka")
        metallic = None if ka is None else ka[0]
    physical = any(value is not None for value in (roughness, metallic, rough_map, metal_map))
    if not physical and (ks is None or not ks.any() or illum in (0, 1)):
        return {}

    ks = np.full(3, 0.5) if ks is None else ks.clip(0, 1)
    fits = (diffuse + ks).max() <= 1 + 1e-6
    # Cinema 4D writes illum 7 and a white Ks for everything.
    mirror = illum in _MIRRORS and not blender and not physical and (fits or illum in (3, 5) or clear)
    # Ks is a reflectance only where it can be one. Otherwise it is the strength of a highlight.
    plausible = (ns or 0) > 1 and fits and (ks != 0.5).any()
    reflectance = mirror or (plausible and not blender and not physical)
    if roughness is None:
        roughness = 0.0 if mirror else _roughness(ns, blender)
    packed = None
    if either := rough_map or metal_map:
        sources = [image.texture.pixels if image else None for image in (rough_map, metal_map)]
        packed = replace(either.texture, pixels=images.derive(textures.metal_rough_image, *sources))
    return {
        "specular": tuple(ks if reflectance else _FULL_HIGHLIGHT * ks),
        "roughness": 1.0 if rough_map else np.clip(roughness, 0, 1),
        "metallic": 1.0 if metal_map else np.clip(metallic or 0, 0, 1),
        "metal_rough_texture": packed,
    }


def _roughness(exponent: float | None, blender: bool) -> float:
    if exponent is None:
        return 0.5
    exponent = max(exponent, 0)
    # Blender's own mapping backwards, or the lobe of equal width (Walter et al. 2007).
    return 1 - (exponent / 1000) ** 0.5 if blender else (2 / (exponent + 2)) ** 0.25


def _opacity(definition: Definition) -> float:
    """Exporters disagree on which way d and Tr run, but nobody exports a surface to leave it invisible."""
    dissolve = definition.number("d")
    if dissolve is None:
        transparency = definition.number("tr") or 0
        return 1 - transparency if 0 < transparency < 1 else 1.0
    if dissolve <= 0:
        definition.warn("d", f"material {definition.name!r} would be invisible with d 0; it is made opaque")
    return dissolve if 0 < dissolve < 1 else 1.0


def _alpha(definition: Definition, images: Images, diffuse: Texture | None, opacity: float) -> dict[str, Any]:
    opacity_texture = None
    low, high = images.derive(textures.alpha_range, diffuse.pixels) if diffuse else (255, 255)
    use_diffuse_alpha = high > 0  # some formats carry an unused alpha channel of zeros
    opacity_map = images.read(definition, "map_d")
    if opacity_map:
        pixels = opacity_map.texture.pixels
        lowest, highest = images.derive(textures.alpha_range, pixels)
        if diffuse and pixels is diffuse.pixels and not opacity_map.channel:
            channel = "m"  # even with no alpha channel: the colours are not meant as opacity
        else:
            channel = opacity_map.channel or ("m" if lowest < 255 and highest > 0 else "l")
        # The renderer multiplies the two alphas, so the same one must not be in both.
        repeated = (
            diffuse is not None
            and (diffuse.uv_transform, diffuse.wrap)
            == (opacity_map.texture.uv_transform, opacity_map.texture.wrap)
            and images.derive(textures.same_alpha, diffuse.pixels, pixels, channel)
        )
        if not repeated:
            opacity_texture = images.convert(opacity_map.texture, textures.grey_image, channel)
            use_diffuse_alpha = False
    if diffuse and low < 255 and not use_diffuse_alpha:
        diffuse, low, high = images.convert(diffuse, textures.without_alpha), 255, 255
    if opacity < 1 or high < 128:  # a mask would remove all of an evenly faint texture
        mode = "blend"
    else:
        mode = "mask" if opacity_texture or low < 128 else "opaque"
    return {
        "opacity": opacity,
        "alpha_mode": mode,
        "diffuse_texture": diffuse,
        "opacity_texture": opacity_texture,
    }


def _relief(definition: Definition, images: Images) -> dict[str, Any]:
    if normals := images.read(definition, "norm", "map_norm", "map_kn"):
        return {"normal_texture": normals.texture, "normal_scale": normals.strength}
    if bump := images.read(definition, "map_bump", "bump"):
        texture = images.convert(bump.texture, textures.bump_normals, bump.channel)
        return {"normal_texture": texture, "normal_scale": bump.strength}
    return {}
