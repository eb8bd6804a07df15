"""How a mesh deforms: morph targets, and then joints."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.maths import cofactors


@dataclass(frozen=True, eq=False)
class Rig:
    """Arrays have a row for each vertex of its mesh. Joints and weights are those of the scene's `Pose`."""

    positions: Any = field(repr=False)  # (v, 3) float64, before any morph or joint
    normals: Any = field(default=None, repr=False)  # (v, 3); None if the mesh has none
    joints: Any = field(default=None, repr=False)  # (v, k) into `Pose.joints`
    shares: Any = field(default=None, repr=False)  # (v, k), scaled to add up to 1; if all are 0, it stays
    targets: Any = field(default=None, repr=False)  # (v, m, 3): offsets of positions
    normal_targets: Any = field(default=None, repr=False)  # (v, m, 3)
    first_weight: int = 0  # the place in `Pose.weights` of the first target's

    def __post_init__(self) -> None:
        values = vars(self)
        values["positions"] = checks.floats(self.positions, "a rig's positions", np.float64, (None, 3))
        count = len(self.positions)
        if (self.joints is None) != (self.shares is None):
            raise InputError("a rig's joints and shares must be given together")
        if self.joints is not None:
            values["joints"] = checks.indices(self.joints, "a rig's joints", (count, None), 2**31, "joints")
            shares = checks.floats(self.shares, "a rig's shares", np.float32, self.joints.shape)
            if (shares < 0).any():
                raise InputError("a rig's shares must not be negative")
            sums = shares.sum(axis=1, keepdims=True, dtype=np.float64)
            values["shares"] = checks.freeze((shares / np.where(sums > 0, sums, 1)).astype(np.float32))
        if self.normal_targets is not None and (self.targets is None or self.normals is None):
            raise InputError("a rig with normal_targets needs targets and normals too")
        for name in ("normals", "targets", "normal_targets"):
            if values[name] is not None:
                shape = (count, 3) if name == "normals" else (count, None, 3)
                shape = self.targets.shape if name == "normal_targets" else shape
                values[name] = checks.floats(values[name], f"a rig's {name}", np.float32, shape)
        values["first_weight"] = checks.whole(self.first_weight, "a rig's first_weight", 0, 2**31 - 1)

    def needs(self) -> tuple[int, int]:
        """How many joints and weights a pose must have."""
        joints = 0 if self.joints is None else int(self.joints.max(initial=-1)) + 1
        return joints, 0 if self.targets is None else self.first_weight + self.targets.shape[1]

    def of_vertices(self, rows: np.ndarray) -> "Rig":
        return replace(self, **{k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)})

    def posed(self, joints: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Positions and normals, for what has no device: a scene's rest pose, and `Scene.at`."""
        positions, normals = self.positions, self.normals
        if self.targets is not None:
            own = np.asarray(weights[self.first_weight :][: self.targets.shape[1]], np.float64)
            positions = positions + own @ self.targets
            if self.normal_targets is not None:
                normals = normals + own @ self.normal_targets
        if self.joints is None:
            return positions, normals
        blend = np.zeros((len(positions), 4, 4))
        for column, shares in zip(self.joints.T, self.shares.T, strict=True):
            blend += shares[:, None, None] * joints[column]
        blend[~self.shares.any(axis=1)] = np.eye(4)
        blend /= blend[:, 3:, 3:]  # the shares add up to 1 only within float32
        linear = blend[:, :3, :3]
        if normals is not None:
            sign = np.where(np.linalg.det(linear) < 0, -1, 1)[:, None]
            normals = sign * np.einsum("vij,vj->vi", cofactors(linear), normals)
        return np.einsum("vij,vj->vi", linear, positions) + blend[:, :3, 3], normals
