"""Surface descriptions: Lambert plus GGX, with optional textures."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

Colour = tuple[float, float, float]
Wrap = Literal["repeat", "clamp", "mirror"]


@dataclass(frozen=True, eq=False)
class Texture:
    """An image and how it is looked up. The material slot that holds it decides its colour space.

    Textures that share one `pixels` array share device memory.
    """

    pixels: np.ndarray = field(repr=False)  # (height, width, 4) uint8; uv (0, 0) is the top left corner
    name: str = ""
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    nearest: bool = False  # magnify without smoothing
    uv_transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)  # rows of a 2x3 matrix applied to (u, v, 1)


@dataclass(frozen=True, eq=False)
class Material:
    """Colours are linear RGB, and each texture multiplies its factor. The default is Lambertian."""

    name: str = "default"
    diffuse: Colour = (0.7, 0.7, 0.7)  # the base colour: a metal's reflectance too
    emission: Colour = (0.0, 0.0, 0.0)  # radiance
    specular: Colour = (0.0, 0.0, 0.0)  # reflectance of the non-metal part, facing on; 0 for no highlight
    roughness: float = 1.0  # GGX alpha is its square
    metallic: float = 0.0
    opacity: float = 1.0
    # Alpha is opacity x the diffuse texture's A x the opacity texture. "mask" keeps what reaches the
    # cutoff; "blend" keeps a share of samples equal to alpha.
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    # The back of a one-sided surface is hidden from the camera and emits nothing. It still blocks light.
    two_sided: bool = True
    subsurface: float = 0.0  # a mask, carried in the GBuffer
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    diffuse_texture: Texture | None = None  # sRGB, with linear alpha
    emission_texture: Texture | None = None  # sRGB
    metal_rough_texture: Texture | None = None  # linear: roughness in G, metallic in B
    normal_texture: Texture | None = None  # linear, tangent space, G towards the top of the image
    occlusion_texture: Texture | None = None  # linear, in R
    opacity_texture: Texture | None = None  # linear, in R
