"""Content that the screen never shows: buried, facing away, under the player's feet, or not drawn at all."""

import numpy as np

from sandbox.inspector.faults.facts import Facts, Found, is_one_sided
from sandbox.scene.maths import cofactors
from sandbox.study.showing.columns import digits

_UP = np.array([0.0, 1.0, 0.0])
_POINTS, _EYES = 16, 32  # of each instance, and of the path
_MOST_LAYERS = 32  # of hidden surfaces that are passed in search of the ground
_WALKED = 4.0  # metres; a player who goes less far cannot be told from one who stands beside something


def buried(facts: Facts, suspects: np.ndarray) -> Found:
    """Wholly under the ground, with nothing that the screen shows under it."""
    instances = np.flatnonzero(suspects & (facts.pixels == 0) & ~facts.moves & ~facts.is_terrain)
    if len(instances) == 0:
        return Found(instances, [])
    is_ground, points = _ground(facts), np.zeros((len(instances), _POINTS, 3))
    for mesh, group in facts.by_mesh(instances):
        corners = mesh.positions[np.unique(mesh.triangles)]
        spread = np.linspace(0, len(corners) - 1, _POINTS - 6).astype(int)
        chosen = np.concatenate([corners.argmax(axis=0), corners.argmin(axis=0), spread])
        points[np.searchsorted(instances, group)] = facts.placed(group, corners[chosen])
    depths = np.full(len(instances), np.inf)
    for nth in range(_POINTS):  # most fail at the first
        covers, heights = _lowest_cover(facts, points[:, nth], is_ground)
        depths = np.minimum(depths, heights - points[:, nth, 1])
        # Rays that reach it while the ground is resident have found a way in, as to a cellar.
        is_sealed = (facts.hits[instances] == 0) | _is_missed(facts, covers, instances)
        kept = (covers >= 0) & is_ground[covers] & (covers != instances) & (depths > 0) & is_sealed
        instances, points, depths = instances[kept], points[kept], depths[kept]
    return Found(instances, [f"{digits(depth, 2)} m under the ground" for depth in depths])


def _is_missed(facts: Facts, covers: np.ndarray, instances: np.ndarray) -> np.ndarray:
    """Whether any part of the cover was absent for longer than what it covers."""
    least = facts.of_pieces(np.minimum, facts.evidence.frames_held)
    return least[covers] < facts.frames_held[instances]


def _ground(facts: Facts) -> np.ndarray:
    """Terrain by its tag, and the wide things that the player walks on."""
    is_ground, (below, _) = facts.is_terrain.copy(), facts.surroundings(facts.eyes, -_UP)
    is_ground[below[(below >= 0) & ((facts.high - facts.low)[below][:, ::2].min(axis=1) >= _WALKED)]] = True
    return is_ground


def _lowest_cover(facts: Facts, points: np.ndarray, is_ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On the vertical through each point, the lowest instance that is ground or was shown, and its height."""
    step = 1e-5 * np.abs(np.append(facts.low[:, 1], facts.high[:, 1]) - facts.low[:, 1].min()).max() + 1e-6
    origins, covers = points.copy(), np.full(len(points), -1)
    origins[:, 1], rays = facts.low[:, 1].min() - 2 * step, np.arange(len(points))
    for _ in range(_MOST_LAYERS):
        met, lengths = facts.surroundings(origins[rays], _UP)
        rays, met, lengths = rays[met >= 0], met[met >= 0], lengths[met >= 0]
        counts = is_ground[met] | (facts.pixels[met] > 0)
        origins[rays, 1] += lengths + np.where(counts, -step, step)
        covers[rays[counts]], rays = met[counts], rays[~counts]
    return covers, origins[:, 1]


def facing_away(facts: Facts, suspects: np.ndarray) -> Found:
    """One-sided, with its back to the whole path, and nothing in the way: the screen looks through it."""
    eyes = facts.eyes[np.unique(np.linspace(0, len(facts.eyes) - 1, _EYES).astype(int))]
    instances, points = [np.empty(0, int)], [np.empty((0, _POINTS, 3))]
    for mesh, group in facts.by_mesh(np.flatnonzero(suspects & (facts.pixels == 0) & ~facts.moves)):
        if not is_one_sided(mesh):
            continue
        a, b, c = mesh.positions[mesh.triangles.T]
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1).cumsum()
        chosen = np.searchsorted(areas, (np.arange(_POINTS) + 0.5) / _POINTS * areas[-1])
        linear, centres = facts.scene.transforms[group, :3, :3], facts.placed(group, (a + b + c)[chosen] / 3)
        fronts = normals[chosen] @ cofactors(linear).transpose(0, 2, 1)
        fronts *= np.sign(np.linalg.det(linear))[:, None, None]
        is_away = np.ones(len(group), bool)
        for eye in eyes:
            is_away &= ((centres - eye) * fronts).sum(axis=2).min(axis=1) > 0
        instances.append(group[is_away & facts.scene.drawn[group]])
        points.append(centres[is_away & facts.scene.drawn[group]])
    found, targets = np.concatenate(instances), np.concatenate(points)
    in_sight = np.zeros(targets.shape[:2], bool)
    for eye in eyes if len(found) else ():
        met, _ = facts.surroundings(np.tile(eye, (in_sight.size, 1)), targets.reshape(-1, 3) - eye)
        in_sight |= met.reshape(in_sight.shape) == found[:, None]
    found = np.sort(found[in_sight.mean(axis=1) >= 0.5])
    return Found(
        found, [f"its back is in plain sight, {digits(gap, 2)} m off" for gap in facts.nearest[found]]
    )


def underfoot(facts: Facts, suspects: np.ndarray) -> Found:
    """Small, off the screen and below the eye. It goes where the player goes, or is not drawn at all."""
    frames, count = facts.of_pieces(np.maximum, facts.evidence.underfoot), len(facts.eyes)
    suspects = suspects & (facts.pixels == 0) & (frames > 0)
    stays = suspects & (frames >= 0.9 * facts.frames_held) & (frames >= count / 2)
    is_item = suspects & ~facts.scene.drawn & ~facts.stands_in
    is_item |= stays & facts.moves & (np.ptp(facts.eyes, axis=0).max() >= _WALKED)
    is_item[buried(facts, stays).instances] = True
    found = np.flatnonzero(is_item)
    return Found(found, [f"under the player in {under:,} of {count:,} frames" for under in frames[found]])


def unseen(facts: Facts, suspects: np.ndarray) -> Found:
    """Met by rays and never drawn. A stand-in for something that is drawn is in order."""
    found = np.flatnonzero(suspects & ~facts.scene.drawn & (facts.hits > 0) & ~facts.stands_in)
    return Found(found, [f"{hits:,} rays met it, and it is not drawn" for hits in facts.hits[found]])
