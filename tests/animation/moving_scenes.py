"""Animations made of plain functions, rigs of random numbers, and posing written out in full."""

from dataclasses import dataclass, replace

import numpy as np

from sandbox import Material, Mesh, Pose, Rig, Scene
from tests.oracles import affine, closed_sphere


@dataclass(frozen=True)
class Played:
    """`function` gives a pose's fields for a time."""

    function: object
    instances: tuple = ()

    def pose(self, time, eye):
        return Pose(**self.function(time))


def turn(axis, angle):
    cross = np.cross(np.eye(3), np.divide(axis, np.linalg.norm(axis)))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def blob(rng, cells=4, joints=3, targets=2, first_weight=0, material=None):
    """A ball whose vertices follow joints and morph targets smoothly."""
    points, triangles = closed_sphere(cells)
    parts = {}
    if joints:
        shares = np.exp(3 * points @ rng.normal(size=(3, joints)))
        parts |= {"joints": np.tile(rng.permutation(joints), (len(points), 1)), "shares": shares}
    if targets:
        offsets = 0.3 * np.sin(np.einsum("vi,imj->vmj", points, rng.normal(size=(3, targets, 3))))
        parts |= {
            "targets": offsets,
            "normal_targets": 0.5 * offsets[..., ::-1],
            "first_weight": first_weight,
        }
    return Mesh(points, triangles, material or Material(), normals=points, rig=Rig(points, points, **parts))


def writhing(rng, joints=3, weights=4, reach=0.5):
    axes, ways, rates = rng.normal(size=(joints, 3)), rng.normal(size=(joints, 3)), rng.normal(size=weights)

    def fields(time):
        matrices = [
            affine(turn(a, time) * (1 + 0.2 * np.sin(time)), reach * time * w)
            for a, w in zip(axes, ways, strict=True)
        ]
        return {"joints": np.array(matrices), "weights": np.sin(rates * time)}

    return fields


def menagerie(seed, cells=4, reach=0.5):
    """Skinned, morphed, both and shared, a leaf's worth of triangles, a rigid mover, and a still thing."""
    rng = np.random.default_rng(seed)
    tiny = blob(rng, 1)
    tiny = replace(tiny, triangles=tiny.triangles[:2])
    still = replace(blob(rng), rig=None)
    meshes = [
        blob(rng, cells, targets=0),
        blob(rng, cells, joints=0, first_weight=2),
        blob(rng, cells),
        tiny,
        still,
    ]
    places = [
        affine(turn(rng.normal(size=3), 1) * rng.choice([-1, 1]), 2 * rng.normal(size=3)) for _ in range(7)
    ]
    deforming = writhing(rng, reach=reach)

    def fields(time):
        moved = [affine(turn((0, 1, 0), time) * (1, 1.5, 1), (time, 0, 0)) @ places[i] for i in (3, 5)]
        return deforming(time) | {"transforms": np.array(moved)}

    return Scene(meshes, [0, 1, 2, 2, 3, 4, 4], places, animation=Played(fields, (3, 5)))


def posed_by_hand(rig, pose):
    positions, normals = [], []
    for v, (point, normal) in enumerate(zip(rig.positions, rig.normals.astype(float), strict=True)):
        for m in range(0 if rig.targets is None else rig.targets.shape[1]):
            point = point + pose.weights[rig.first_weight + m] * rig.targets[v, m]
            normal = normal + pose.weights[rig.first_weight + m] * rig.normal_targets[v, m]
        if rig.joints is not None and rig.shares[v].any():
            shares = rig.shares[v].astype(float)
            matrix = sum(
                share * pose.joints[j] for j, share in zip(rig.joints[v], shares / shares.sum(), strict=True)
            )
            point, normal = (matrix @ (*point, 1))[:3], np.linalg.inv(matrix[:3, :3]).T @ normal
        positions.append(point)
        normals.append(normal / np.linalg.norm(normal))
    return np.array(positions), np.array(normals)
