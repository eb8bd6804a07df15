"""Skinned meshes that rays meet in another shape than the screen shows."""

from collections import defaultdict

import numpy as np

from kernels.core.levels import NO_SHAPE
from sandbox.inspector.evidence import distances
from sandbox.inspector.faults.facts import Facts, Found
from sandbox.scene.animation import Pose
from sandbox.scene.mesh import Mesh
from sandbox.streaming.budget import FIRST
from sandbox.study.showing.columns import digits

_TOLERANCE = 0.07  # of the mesh's diagonal: more than a fair coarse mesh is off, and less than a head
_NOTICED = 0.005  # of its distance: a level that a policy chose may be off by less
_POSES, _MOST_POINTS, _MOST_PARTS = 12, 4000, 256

Flagged = dict[int, tuple[float, str, int]]  # by instance: how bad it is, why, and the frame


def deformed(facts: Facts, suspects: np.ndarray) -> Found:
    scene = facts.scene
    has_rig = np.array([any(part.rig for part in (mesh, *mesh.stand_ins)) for mesh in scene.meshes])
    skinned = np.flatnonzero(has_rig[scene.instance_mesh] & scene.drawn)
    flagged = _lacking_parts(facts, skinned) | _misshapen(facts, skinned)
    found = np.array(sorted(instance for instance in flagged if suspects[instance]), int)
    return Found(found, [flagged[n][1] for n in found], np.array([flagged[n][2] for n in found], int))


def _misshapen(facts: Facts, skinned: np.ndarray) -> Flagged:
    """Those whose mesh for rays, or whose skinned level, is far from the drawn mesh in some pose."""
    scene, shapes, flagged = facts.scene, facts.streamer.scene.shapes, Flagged()
    skinned = skinned[np.array([bool(mesh.stand_ins) for mesh in scene.meshes])[scene.instance_mesh[skinned]]]
    pieces = facts.firsts[skinned]  # such a mesh is never cut
    is_resident = np.array([(held[pieces, FIRST] != NO_SHAPE).any() for held in facts.evidence.held()])
    busy = np.flatnonzero(is_resident)
    frames = set(busy[np.linspace(0, len(busy) - 1, min(len(busy), _POSES)).astype(int)].tolist())
    unchecked = np.ones(len(pieces), bool)
    for frame, held in enumerate(facts.evidence.held() if frames else ()):
        traced = held[pieces, FIRST]
        rows = np.flatnonzero((traced != NO_SHAPE) & (unchecked | (frame in frames)))
        rows = rows[traced[rows] != shapes.of_instance[pieces[rows]]]
        if len(rows) == 0:
            continue
        unchecked[rows] = False
        pose = scene.pose(facts.walk.time_of(frame), facts.eyes[frame]) if scene.animation else None
        pairs, pair_of = np.unique(
            [shapes.of_instance[pieces[rows]], traced[rows]], axis=1, return_inverse=True
        )
        for number, (drawn, met) in enumerate(pairs.T):
            mesh, other = shapes.meshes[drawn], shapes.meshes[met]
            if mesh.ray_mesh is None and other.rig is None:  # a rigid level, as of a crowd's distant animals
                continue
            beyond, lacking, size = _gaps(mesh, other, pose)
            if (gap := max(beyond, lacking)) <= _TOLERANCE * size:
                continue
            fault = _fault(beyond > _TOLERANCE * size, lacking > _TOLERANCE * size)
            for instance in skinned[rows[pair_of.ravel() == number]].tolist():
                metres = gap * np.linalg.norm(scene.transforms[instance, :3, :3], 2)
                is_noticed = mesh.ray_mesh is not None or metres > _NOTICED * facts.nearest[instance]
                if is_noticed and gap / size > flagged.get(instance, (0,))[0]:
                    reason = f"{fault} for rays, by {digits(metres, 2)} m or {gap / size:.0%} of its size"
                    flagged[instance] = gap / size, reason, frame
    return flagged


def _fault(reaches_beyond: bool, lacks: bool) -> str:
    return "split or out of place" if reaches_beyond and lacks else "lacks a part" if lacks else "stretched"


def _gaps(drawn: Mesh, traced: Mesh, pose: Pose | None) -> tuple[float, float, float]:
    """How far the traced mesh gets from the drawn one, the reverse, and the drawn one's size."""
    from sandbox.scene.simplify.distance import Shape  # libigl is slow to import

    shown, met = (
        Shape(
            mesh.rig.posed(pose.joints, pose.weights)[0] if pose and mesh.rig else mesh.positions,
            mesh.triangles,
        )
        for mesh in (drawn, traced)
    )
    gaps = []
    for source, target in ((met, shown), (shown, met)):
        points = np.vstack([source.points, source.points[source.triangles].mean(axis=1)])
        ends = points[np.append(points.argmin(axis=0), points.argmax(axis=0))]
        gaps.append(
            float(target.nearest(np.vstack([points[:: 1 + len(points) // _MOST_POINTS], ends]))[0].max())
        )
    return gaps[0], gaps[1], float(np.linalg.norm(np.ptp(shown.points, axis=0)))


def _lacking_parts(facts: Facts, skinned: np.ndarray) -> Flagged:
    """Those that are mostly resident without a skinned part that touches them and has their transform."""
    figures, flagged = defaultdict(list), Flagged()
    for instance in skinned.tolist():
        figures[facts.scene.transforms[instance].tobytes()].append(instance)
    parts = [np.array(figure) for figure in figures.values() if 1 < len(figure) <= _MOST_PARTS]
    if not parts:
        return flagged
    held = (facts.of_pieces(np.minimum, held[:, FIRST] != NO_SHAPE) for held in facts.evidence.held())
    members = np.concatenate(parts)
    table = np.array([row[members] for row in held]).T  # for each of those, in which frames it is resident
    for figure, resident in zip(parts, np.split(table, np.cumsum([len(p) for p in parts])), strict=False):
        boxes = np.stack([facts.low[figure], facts.high[figure]], axis=1)
        for part, own, (low, high) in zip(figure.tolist(), resident, boxes, strict=True):
            half = (high - low) * 0.51
            touches = distances(boxes + np.array([-half, half]), (low + high) / 2) == 0
            alone = own & ~resident
            lacked = np.flatnonzero(touches & (alone.sum(axis=1) > own.sum() / 2))
            if len(lacked):
                reason = f"rays meet it without {facts.scene.instance_names[figure[lacked[0]]]!r}"
                flagged[part] = 1.0, reason, int(alone[lacked[0]].argmax())
    return flagged
