"""A GBuffer without its sharp highlights, which the reflection passes then add."""

from dataclasses import dataclass, replace

import numpy as np

from kernels.arrays import Array
from kernels.core.brdf import albedo_table
from kernels.raster.gbuffer import GBuffer
from kernels.screen.gloss import split_gloss
from sandbox.errors import InputError
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.effects import Decal, Water


@dataclass(kw_only=True)
class Part(GBuffer):
    """Surfaces with a part of their BRDF."""

    whole: GBuffer  # as it was drawn


@dataclass(kw_only=True)
class Matte(Part):
    glossy: Part | None = None  # what has been taken off; None if the scene has nothing so smooth


def as_drawn(gbuffer: GBuffer) -> GBuffer:
    return gbuffer.whole if isinstance(gbuffer, Part) else gbuffer


@frame_pass
def matte(shot: Shot, gbuffer: GBuffer, *, roughness: float = 0.3) -> Matte:
    """The GBuffer without the highlights of opaque surfaces up to this `roughness`.

    Give it to the ambient pass and then to a reflection pass, and each part of the light is counted once.
    The sun, lamps and `combine` take the GBuffer itself.
    """
    size, roughness = size_of(gbuffer), checks.number(roughness, "the roughness", 0, 1)
    if isinstance(gbuffer, Part):
        raise InputError("matte takes what the gbuffer pass gives, not a part of that")
    if shot.keep("least roughness", lambda: _least_roughness(shot)) > roughness:
        return Matte(**vars(gbuffer), whole=gbuffer)
    dull, shine = (Array.in_planes(size[0] * size[1], np.int32, width=8) for _ in range(2))
    split_gloss(gbuffer, shot.view, albedo_table(), roughness, dull, shine)
    glossy = Part(**vars(replace(gbuffer, words=shine)), whole=gbuffer)
    return Matte(**vars(replace(gbuffer, words=dull)), whole=gbuffer, glossy=glossy)


def _least_roughness(shot: Shot) -> float:
    """Of the materials that have a highlight. A map may lower it to nothing, as water and decals may."""
    if any(isinstance(effect, Water | Decal) for effect in shot.source.effects):
        return 0.0
    shiny = [m for m in shot.source.materials if m.metallic or any(m.specular)]
    return min((0.0 if m.metal_rough_texture else m.roughness for m in shiny), default=np.inf)
