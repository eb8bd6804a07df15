"""A rat's skin in four levels. Each part is a tube through rings, of which coarser levels keep fewer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.scene.rig import Rig
from sandbox.worlds import gait
from sandbox.worlds.shapes import points, unit

_COAT = Material("rat", (1, 1, 1), specular=(0.012, 0.012, 0.012), roughness=0.7)
_FUR, _SKIN, _EYE = np.array([(0.085, 0.062, 0.046), (0.36, 0.2, 0.17), (0.004, 0.002, 0.002)])
_HEAD = 2  # its joint

# From rump to nose: z, y, half width, half height, and the place along the spine's joints.
_BODY = np.array(
    [
        (-0.138, 0.057, 0, 0, 0),
        (-0.124, 0.060, 0.023, 0.023, 0),
        (-0.100, 0.066, 0.037, 0.037, 0),
        (-0.064, 0.071, 0.043, 0.044, 0.1),
        (-0.024, 0.069, 0.040, 0.042, 0.55),
        (0.016, 0.064, 0.034, 0.036, 0.95),
        (0.048, 0.062, 0.030, 0.031, 1.2),
        (0.070, 0.063, 0.025, 0.026, 1.7),
        (0.092, 0.063, 0.026, 0.026, 2),
        (0.114, 0.058, 0.019, 0.020, 2),
        (0.136, 0.051, 0.011, 0.012, 2),
        (0.150, 0.046, 0.006, 0.006, 2),
        (0.157, 0.045, 0, 0, 2),
        (0.157, 0.045, 0, 0, 2),  # furred, for levels on which a bare nose would tint the whole head
    ]
)
# For each level: a part's sides, and which of its rings it keeps. A ring may lie between two.
_Cuts = Sequence[tuple[int, Sequence[float]]]
_BODY_CUTS: _Cuts = [
    (12, range(13)),
    (7, (0, 1.3, 2.8, 4.4, 6.8, 8.4, 10.3, 12)),
    (5, (0, 1.4, 3, 6, 9.3, 13)),
    (4, (0, 2.4, 8.2, 13)),
]
_TAIL_CUTS: _Cuts = [(5, np.linspace(0, 4, 8).tolist()), (3, (0, 1, 2, 3, 3.8)), (3, (0, 3.8)), (2, (0, 4))]
_LEG_CUTS: _Cuts = [(5, range(6)), (3, (0.4, 1.3, 3, 5)), (3, (0, 5))]
_EAR_CUTS: _Cuts = [(6, range(4)), (4, (0, 1.6, 3)), (2, (0, 1.8, 3))]
_EYE_CUTS: _Cuts = [(5, range(3)), (3, range(3))]


class _Part(NamedTuple):
    """Rings. One without a width closes the tube."""

    centres: np.ndarray
    radii: ArrayLike  # sideways and the other way
    colours: ArrayLike
    joints: ArrayLike  # 2.25 is mostly joint 2, and a quarter joint 3
    cuts: _Cuts


def rats(poses: np.ndarray) -> list[Mesh]:
    """A mesh for each of (n, joints, 4, 4) poses, with joints of its own. All share the two far levels."""
    parts = _parts()
    skins = [_skin(parts, level) for level in range(4)]
    far = [replace(skin, rig=None) for skin in skins[2:]]
    joints = poses.reshape(-1, 4, 4)

    def near(skin: Mesh, index: int) -> Mesh:
        assert skin.rig is not None
        rig = replace(skin.rig, joints=skin.rig.joints + index * poses.shape[1])
        positions, normals = rig.posed(joints, np.empty(0))
        return replace(skin, positions=positions, normals=normals, rig=rig)

    return [
        replace(near(skins[0], index), name=f"rat {index + 1}", levels=(near(skins[1], index), *far))
        for index in range(len(poses))
    ]


def _parts() -> list[_Part]:
    _, tail, *legs = (chain[0] for chain in gait.chains(np.zeros(1), vigour=0))

    def coat(bare: ArrayLike) -> np.ndarray:
        return _FUR + np.reshape(bare, (-1, 1)) * (_SKIN - _FUR)

    z, y = _BODY.T[:2]
    nose = coat(np.isin(np.arange(len(z)), (11, 12)))
    taper = np.array([[0.009], [0.0062], [0.0048], [0.0032], [0]])
    parts = [
        _Part(points(0, y, z), _BODY[:, 2:4], nose, _BODY[:, 4], _BODY_CUTS),
        _Part(tail, taper, coat([0.3, 0.6, 0.65, 0.7, 0.7]), [3, 3.5, 4.5, 5.5, 6], _TAIL_CUTS),
    ]
    along = np.array([0, 1, 1.7, 2, 2.7, 3])
    for index, leg in enumerate(legs):
        thigh = 0.012 if index % 2 else 0.022
        radii = [(0.7 * thigh, thigh), (0.6 * thigh, 0.8 * thigh), (0.005, 0.006)]
        radii += [(0.0045, 0.0045), (0.007, 0.003), (0, 0)]
        joints = 7 + 3 * index + np.array([0, 0.5, 1, 1.6, 2, 2])
        parts.append(_Part(_between(leg, along), radii, coat([0, 0, 0.2, 0.8, 1, 0.6]), joints, _LEG_CUTS))
    for side in (-1, 1):
        ear = points(side * 0.014, 0.077, 0.086) + np.outer([0, 0.4, 0.8, 1], (side * 0.017, 0.028, -0.008))
        radii = [(0.0, 0.0), (0.011, 0.003), (0.0105, 0.002), (0.0, 0.0)]
        parts.append(_Part(ear, radii, coat([0, 0.35, 0.6, 0.6]), _HEAD, _EAR_CUTS))
        eye = points(side * 0.0155, 0.067, 0.116) + np.outer([-1, 0, 1], (side * -0.002, -0.001, 0.0055))
        parts.append(_Part(eye, np.c_[[0, 0.004, 0]], _EYE, _HEAD, _EYE_CUTS))
    return parts


def _skin(parts: list[_Part], level: int) -> Mesh:
    tubes = [_tube(part, *part.cuts[level]) for part in parts if level < len(part.cuts)]
    firsts = np.cumsum([0, *(len(vertices) for vertices, _ in tubes[:-1])])
    triangles = np.concatenate([tube[1] + first for tube, first in zip(tubes, firsts, strict=True)])
    positions, colours, place = np.split(np.concatenate([vertices for vertices, _ in tubes]), [3, 6], axis=1)
    if level >= len(_LEG_CUTS):  # the belly comes down in place of legs, or it would hover
        positions[:, 1] -= 0.25 * (positions[:, 1].max() - positions[:, 1])
    a, b, c = positions[triangles.T]
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    normals = unit(normals)
    colours = colours * (1 - 0.35 * normals[:, 1:2])  # a dark back and a pale belly
    colours *= 1 + 0.25 * 0.5**level * np.random.default_rng(0).uniform(-1, 1, (len(colours), 1))  # ruffled
    joints = np.hstack([np.floor(place), np.ceil(place)])
    rig = Rig(positions, normals, joints, np.hstack([1 - place % 1, place % 1]))
    return Mesh(
        positions, triangles, _COAT, normals=normals, colours=colours, name=f"rat level {level}", rig=rig
    )


def _tube(part: _Part, sides: int, kept: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Vertices, as rows of position, colour and joint; and triangles."""
    count = len(part.centres)
    columns = (part.centres, 3), (part.radii, 2), (part.colours, 3), (np.reshape(part.joints, (-1, 1)), 1)
    rings = _between(np.hstack([np.broadcast_to(column, (count, n)) for column, n in columns]), kept)
    centres, radii, rest = np.split(rings[:, None], [3, 5], axis=2)
    along = unit(np.gradient(centres, axis=0))
    up = unit(np.cross(along, (1, 0, 0)))
    # A corner lies on top, or at each side of a flat part. With the ring's perimeter, it looks as wide.
    angle = 2 * np.pi * np.arange(sides)[:, None] / sides + np.pi / 2 * (sides > 2)
    radii = radii * np.pi / (sides * np.sin(np.pi / sides))
    around = radii[..., :1] * np.cos(angle) * np.cross(up, along) + radii[..., 1:] * np.sin(angle) * up
    vertices = np.concatenate([centres + around, rest.repeat(sides, axis=1)], axis=2).reshape(-1, 7)
    numbers = np.arange(len(vertices)).reshape(-1, sides)
    numbers = np.where(radii[..., 0] > 0, numbers, numbers[:, :1])
    beside = np.roll(numbers, -1, axis=1)
    quads = np.stack([numbers[:-1], beside[:-1], beside[1:], numbers[1:]], axis=2)
    quads = quads[:, : 1 if sides == 2 else sides]  # a flat part needs one face, since both sides show
    triangles = quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    used, corners = np.unique(triangles, return_inverse=True)
    return vertices[used], corners.reshape(-1, 3)


def _between(rows: np.ndarray, places: ArrayLike) -> np.ndarray:
    return np.stack(
        [np.interp(np.asarray(places), np.arange(len(rows)), column) for column in rows.T], axis=1
    )
