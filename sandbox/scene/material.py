"""Surface descriptions: Lambert plus GGX, with optional textures."""

import math
from dataclasses import dataclass, field, fields
from typing import Literal, get_args

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks

Colour = tuple[float, float, float]
Wrap = Literal["repeat", "clamp", "mirror"]

_LIMITS = {
    "roughness": (0, 1),
    "metallic": (0, 1),
    "opacity": (0, 1),
    "alpha_cutoff": (0, math.inf),
    "subsurface": (0, 1),
    "normal_scale": (-math.inf, math.inf),
    "occlusion_strength": (0, 1),
    "transmission": (0, 1),
    "ior": (1, 10),
}


@dataclass(frozen=True, eq=False)
class Texture:
    """An image and how it is looked up. The material slot that holds it decides its colour space.

    Textures that share one `pixels` array share device memory. So an RGBA array is not copied: it becomes
    read-only. Grey, grey with alpha and RGB arrays are expanded to RGBA.
    """

    pixels: np.ndarray = field(repr=False)  # (height, width, 4) uint8; uv (0, 0) is the top left corner
    name: str = ""
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    nearest: bool = False  # magnify without smoothing
    uv_transform: tuple[float, ...] = (1, 0, 0, 0, 1, 0)  # rows of a 2x3 matrix applied to (u, v, 1)
    uv_set: int = 0  # 1 to read the mesh's `second_uvs`
    sharpen: float = 0.0  # from 0 to 1: gives the smaller mip levels back some contrast

    def __post_init__(self) -> None:
        what = f"texture {self.name!r}" if self.name else "texture"
        wrap = (self.wrap, self.wrap) if isinstance(self.wrap, str) else self.wrap
        if np.shape(wrap) != (2,) or any(mode not in get_args(Wrap) for mode in wrap):
            raise InputError(f"{what}: wrap must be two of {get_args(Wrap)}, not {self.wrap!r}")
        matrix = checks.floats(self.uv_transform, f"{what}: uv_transform", np.float64, (6,), (2, 3))
        object.__setattr__(self, "wrap", tuple(wrap))
        object.__setattr__(self, "uv_set", checks.whole(self.uv_set, f"{what}: uv_set", 0, 1))
        object.__setattr__(self, "sharpen", checks.number(self.sharpen, f"{what}: sharpen", 0, 1))
        object.__setattr__(self, "nearest", bool(self.nearest))
        object.__setattr__(self, "uv_transform", tuple(matrix.ravel().tolist()))
        object.__setattr__(self, "pixels", checks.freeze(_rgba(self.pixels, f"{what}: pixels")))


def _rgba(values: np.ndarray, what: str) -> np.ndarray:
    pixels = checks.shaped(values, what, (None, None), *[(None, None, n) for n in (1, 2, 3, 4)])
    if pixels.size == 0:
        raise InputError(f"{what} are empty, with shape {pixels.shape}")
    if pixels.dtype != np.uint8:
        if pixels.dtype.kind == "f" or pixels.min() < 0 or pixels.max() > 255:
            raise InputError(f"{what} must be whole numbers from 0 to 255 (uint8), not {pixels.dtype}")
        pixels = pixels.astype(np.uint8)
    pixels = np.atleast_3d(pixels)
    channels = pixels.shape[2]
    if channels == 4:
        return pixels
    rgba = np.empty((*pixels.shape[:2], 4), np.uint8)
    rgba[..., :3] = pixels if channels == 3 else pixels[..., :1]
    rgba[..., 3] = pixels[..., 1] if channels == 2 else 255
    return rgba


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
    # The share of the diffuse part that passes through, tinted by `diffuse`. A solid's front faces the air,
    # and it refracts; a thin sheet, such as a pane, does not.
    transmission: float = 0.0
    ior: float = 1.5
    solid: bool = False
    transmission_texture: Texture | None = None  # linear, in R
    unlit: bool = False  # it shows its diffuse colour as it is, and reflects nothing

    def __post_init__(self) -> None:
        what = f"material {self.name!r}"
        for name, high in (("diffuse", 1.0), ("emission", math.inf), ("specular", 1.0)):
            colour = np.broadcast_to(checks.shaped(getattr(self, name), f"{what}: {name}", (3,), ()), 3)
            object.__setattr__(
                self, name, tuple(checks.number(x, f"{what}: {name}", 0, high) for x in colour)
            )
        for name, limits in _LIMITS.items():
            object.__setattr__(self, name, checks.number(getattr(self, name), f"{what}: {name}", *limits))
        for name in ("two_sided", "solid", "unlit"):
            object.__setattr__(self, name, bool(getattr(self, name)))
        if self.alpha_mode not in ("opaque", "mask", "blend"):
            raise InputError(f"{what}: alpha_mode must be opaque, mask or blend, not {self.alpha_mode!r}")
        for slot in fields(self):
            value = getattr(self, slot.name)
            if slot.name.endswith("_texture") and not isinstance(value, Texture | None):
                raise InputError(f"{what}: {slot.name} must be a Texture, not {type(value).__name__}")
        if len({texture.uv_set for texture in (self.diffuse_texture, self.opacity_texture) if texture}) > 1:
            raise InputError(f"{what}: diffuse_texture and opacity_texture must have one uv_set")
