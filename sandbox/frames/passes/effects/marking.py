"""Decals, and effects that are cast down on the ground."""

from dataclasses import dataclass, replace

import numpy as np

from kernels.arrays import Array
from kernels.core.buffers import Buffer
from kernels.effects.clock import Clock
from kernels.effects.decals import DECAL, Marks, stamp
from kernels.effects.ground import GROUND, Sheet, cast_down, gather_effects
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.passes.base import checked_result, frame_pass
from sandbox.frames.passes.effects.content import box_of, frame_along, textures_of, uploaded
from sandbox.frames.passes.effects.inputs import drawn_size, tiles_for
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.effects import Decal, GroundEffect


def with_new_words(gbuffer: GBuffer) -> GBuffer:
    return replace(gbuffer, words=Array.in_planes(gbuffer.words.length, np.int32, width=8))


def _decals(found: list[Decal], origin: np.ndarray) -> Marks:
    textures, numbers = textures_of([d.texture for d in found], [d.normal_texture for d in found])
    rows = [
        box_of(d, origin, np.insert(d.size, 1, d.depth), frame_along(d.normal, d.turn))
        | {"texture": picture, "normals": normals}
        for d, (picture, normals) in zip(found, numbers, strict=True)
    ]
    return Marks(len(rows), DECAL.table(rows), textures)


@frame_pass
def decals(shot: Shot, gbuffer: GBuffer) -> GBuffer:
    """The GBuffer with the scene's `Decal`s on its surfaces. Give it to the passes that light them."""
    size, marks = drawn_size(shot, gbuffer), uploaded(shot, Decal, _decals)
    if marks is None:
        return gbuffer
    result = with_new_words(gbuffer)
    stamp(gbuffer, shot.view, marks, tiles_for(shot, size, marks.count), result.words)
    return result


@dataclass
class _Ground(Marks):
    boxes: np.ndarray  # the low corners, and the high ones


@dataclass
class GroundTexture(Sheet):
    def pictures(self) -> dict[str, np.ndarray]:
        texels = self.texels.read()
        return {"light": texels[..., :3] / (1 + texels[..., :3]), "shade": texels[..., 3]}


def _ground(found: list[GroundEffect], origin: np.ndarray) -> _Ground:
    textures, numbers = textures_of([effect.texture for effect in found])
    rows = []
    for effect, number in zip(found, numbers[:, 0], strict=True):
        upright = replace(effect, axes=tuple(effect.scale * np.eye(3)))
        box = box_of(upright, origin, (2 * effect.radius, effect.depth, 2 * effect.radius))
        rows.append(box | {"texture": number, "spin": effect.spin / 360})
    boxes = np.array([[row["centre"] + side * row["half"] for row in rows] for side in (-1, 1)])
    return _Ground(len(rows), GROUND.table(rows), textures, boxes)


@frame_pass
def ground_texture(shot: Shot, *, size: int | None = None) -> GroundTexture | None:
    """The scene's `GroundEffect`s in one texture, or None. By default its side is the picture's height."""
    side = (
        min(max(shot.size[1], 128), 1024)
        if size is None
        else checks.whole(size, "the texture's size", 8, 8192)
    )
    effects = uploaded(shot, GroundEffect, _ground)
    if effects is None:
        return None

    def gather() -> GroundTexture:
        low, high = effects.boxes - shot.lens.eye
        bend = float(np.linalg.norm(np.maximum(np.maximum(low, -high), (high - low) / 4), axis=1).min())
        first, last = np.arcsinh(np.array([low.min(axis=0), high.max(axis=0)]) / bend)
        sheet = GroundTexture(
            Buffer.of_size(side, side, 4), shot.lens.eye, bend, first, (last - first) / (side - 1)
        )
        gather_effects(effects, Clock.at(shot.time), sheet)
        return sheet

    return latest(shot, "ground texture", (shot.time, side, shot.lens.camera), gather)


@frame_pass
def ground_effects(
    shot: Shot, light: Buffer, gbuffer: GBuffer, texture: GroundTexture | None = None
) -> Buffer:
    """The light with the scene's `GroundEffect`s on the ground. It makes their texture if given none."""
    drawn_size(shot, gbuffer, light)
    if texture is not None:
        checked_result(texture, GroundTexture, "ground_texture")
    effects = uploaded(shot, GroundEffect, _ground)
    if effects is None:
        return light
    result, sheet = light.blank(), texture or ground_texture(shot)
    assert sheet is not None
    cast_down(gbuffer, shot.view, effects, sheet, light, result)
    return result
