"""The rigs of a scene's shapes, laid out for the kernel that deforms them."""

import numpy as np

from kernels.arrays import Array
from kernels.core.deform import Rigs
from sandbox.device.shapes import Shapes
from sandbox.scene.rig import Rig


def upload_rigs(shapes: Shapes) -> Rigs:
    rigged = np.flatnonzero(shapes.rigged)
    rigs = [rig for shape in rigged if (rig := shapes.meshes[shape].rig)]
    counts = np.array([len(rig.positions) for rig in rigs])
    joints, targets = (
        np.array([0 if values is None else values.shape[1] for values in columns])
        for columns in ([rig.joints for rig in rigs], [rig.targets for rig in rigs])
    )
    firsts = [np.cumsum(sizes) - sizes for sizes in (counts, counts * joints, counts * targets)]
    weights = [rig.first_weight for rig in rigs]
    rows = [shapes.first_vertices[rigged], firsts[0], firsts[1], joints, firsts[2], targets, weights]
    skinned = [rig for rig in rigs if rig.joints is not None]
    return Rigs(
        count=int(counts.sum()),
        rows=Array.of(np.column_stack(rows), np.int32),
        shifts=Array.of(shapes.placings[rigged, :, 3], np.float64),
        owners=Array.of(np.repeat(np.arange(len(rigs)), counts), np.int32),
        positions=Array.of(np.concatenate([rig.positions for rig in rigs]), np.float64),
        normals=Array.of(
            np.concatenate([0 * rig.positions if rig.normals is None else rig.normals for rig in rigs])
        ),
        joints=Array.of(np.concatenate([[], *(rig.joints.ravel() for rig in skinned)]), np.int32),
        shares=Array.of(np.concatenate([[], *(rig.shares.ravel() for rig in skinned)])),
        targets=Array.of(np.concatenate([_offsets(rig) for rig in rigs])),
    )


def _offsets(rig: Rig) -> np.ndarray:
    if rig.targets is None:
        return np.empty((0, 6), np.float32)
    normals = 0 * rig.targets if rig.normal_targets is None else rig.normal_targets
    return np.concatenate([rig.targets, normals], axis=2).reshape(-1, 6)
