"""A scene's effects, as kernels take them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from kernels.core import materials as table
from kernels.core.textures import Textures
from sandbox.device.materials import upload_materials
from sandbox.frames.passes.effects.patterns import pattern
from sandbox.frames.shot import Shot
from sandbox.scene.effects import Effect
from sandbox.scene.material import Material, Texture

Kind = TypeVar("Kind", bound=Effect)
Made = TypeVar("Made")


def uploaded(shot: Shot, kind: type[Kind], make: Callable[[list[Kind], np.ndarray], Made]) -> Made | None:
    """What `make` gives for the scene's effects of a kind and its origin, or None if it has none."""

    def first_time() -> Made | None:
        found = [effect for effect in shot.source.effects if isinstance(effect, kind) and effect.scale > 0]
        return make(found, shot.scene.origin) if found else None

    return shot.keep((kind.__name__, *shot.scene.origin), first_time) if shot.source.effects else None


def textures_of(
    pictures: Sequence[Texture | str], normals: Sequence[Texture | None] | None = None
) -> tuple[Textures, np.ndarray]:
    """And for each effect, the numbers of its picture and of its normal map."""
    chosen = [pattern(picture) if isinstance(picture, str) else picture for picture in pictures]
    pairs = zip(chosen, normals or [None] * len(chosen), strict=True)
    held = upload_materials(
        [Material(alpha_mode="blend", diffuse_texture=a, normal_texture=b) for a, b in pairs]
    )
    return held.textures, held.slots.read().reshape(-1, table.SLOTS)[:, [table.DIFFUSE_MAP, table.NORMAL_MAP]]


def frame_along(up: ArrayLike, turn: float = 0) -> np.ndarray:
    """In columns: a picture's right, the unit vector that it faces along, and its down."""
    up = np.asarray(up)
    right = np.cross((0, 1, 0) if abs(up[1]) < 0.999 else (0, 0, -up[1]), up)
    right, angle = right / np.linalg.norm(right), np.radians(turn)
    right = np.cos(angle) * right + np.sin(angle) * np.cross(up, right)
    return np.column_stack([right, up, np.cross(right, up)])


def box_of(
    effect: Effect, origin: np.ndarray, sides: ArrayLike, frame: ArrayLike | None = None
) -> dict[str, Any]:
    """The fields of `BOX`, beside the effect's own."""
    halves = np.array(effect.axes) @ (np.eye(3) if frame is None else frame) * sides / 2
    box = dict(zip("xyz", np.linalg.inv(halves), strict=True))
    return vars(effect) | box | {"centre": effect.position - origin, "half": np.abs(halves).sum(axis=1)}
