"""Content that the screen does not show: buried, facing away, under the player's feet, or not drawn."""

import numpy as np

from sandbox.inspector.faults.facts import Facts, Found
from sandbox.scene.maths import cofactors
from sandbox.scene.mesh import material_ids
from sandbox.study.showing.columns import digits

_UP = np.array([0.0, 1.0, 0.0])
_POINTS, _EYES = 16, 32  # of each instance, and of the path
_MOST_LAYERS = 32  # of hidden surfaces that are passed in search of the ground
_MOSTLY, _EDGE = 7 / 8, 0.05  # shares of its points, and of the map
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
    """Terrain by its tag, the wide things that the player walks on, and other tiles of their very size."""
    is_ground, (below, _) = facts.is_terrain.copy(), facts.surroundings(facts.eyes, -_UP)
    plans = (facts.high - facts.low)[:, ::2]
    for plan in np.unique(plans[below[below >= 0]], axis=0):
        if plan.min() >= _WALKED:
            alike = np.flatnonzero(np.isclose(plans, plan, rtol=1e-3).all(axis=1))
            is_ground[alike[(facts.pixels[alike] > 0) | np.isin(alike, below)]] = True
    return is_ground


def _lowest_cover(facts: Facts, points: np.ndarray, is_ground: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """On the vertical through each point, the lowest instance that is ground or was shown, and its height."""
    step = 1e-6 * facts.streamer.scene.size  # past the rounding of a hit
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
    """One-sided, with its back to the whole path: in plain sight, or upright at the edge of the map."""
    eyes = facts.eyes[np.unique(np.linspace(0, len(facts.eyes) - 1, _EYES).astype(int))]
    instances, points, fronts = _one_sided(facts, np.flatnonzero(suspects & facts.scene.drawn & ~facts.moves))
    is_away = np.ones(points.shape[:2], bool)
    for eye in eyes:
        is_away &= ((points - eye) * fronts).sum(axis=2) > 0
        kept = is_away.mean(axis=1) >= _MOSTLY
        instances, points, fronts, is_away = instances[kept], points[kept], fronts[kept], is_away[kept]
    in_sight = np.zeros_like(is_away)
    for eye in eyes if len(instances) else ():
        met, lengths = facts.surroundings(eye, points.reshape(-1, 3) - eye)
        in_sight |= ((met == instances.repeat(_POINTS)) & (lengths > 0.999)).reshape(in_sight.shape)
    is_seen_through = (in_sight & is_away).mean(axis=1) >= 1 - _MOSTLY
    low, high = facts.low.min(axis=0), facts.high.max(axis=0)
    at_edge = (np.minimum(points - low, high - points) <= _EDGE * (high - low))[..., ::2].any(axis=2)
    at_edge &= np.abs(fronts[..., 1]) < np.linalg.norm(fronts[..., ::2], axis=2)
    found = is_seen_through | (at_edge.all(axis=1) & (facts.pixels[instances] == 0))
    reasons = [
        f"{'its back is in plain sight' if seen else 'it faces out of the map'}, {digits(gap, 2)} m off"
        for seen, gap in zip(is_seen_through[found], facts.nearest[instances[found]], strict=True)
    ]
    return Found(instances[found], reasons)


def _one_sided(facts: Facts, instances: np.ndarray) -> list[np.ndarray]:
    """Those that are; points that are spread over each by area; and the way that it faces there."""
    rows = [(instances[:0], np.empty((0, _POINTS, 3)), np.empty((0, _POINTS, 3)))]
    for mesh, group in facts.by_mesh(instances):
        two_sided = np.array([material.two_sided for material in mesh.materials])
        if two_sided.all() or two_sided[material_ids(mesh)].any():
            continue
        a, b, c = mesh.positions[mesh.triangles.T]
        normals, shares = np.cross(b - a, c - a), (np.arange(_POINTS) + 0.5) / _POINTS
        areas = np.linalg.norm(normals, axis=1).cumsum()
        chosen, linear = np.searchsorted(areas, shares * areas[-1]), facts.scene.transforms[group, :3, :3]
        # Not the centres, or a large wall of two triangles would have only two points.
        u, v = np.sqrt(np.arange(1, _POINTS + 1) * 0.618 % 1)[:, None], shares[:, None]
        points = (1 - u) * a[chosen] + u * ((1 - v) * b[chosen] + v * c[chosen])
        fronts = normals[chosen] @ cofactors(linear).transpose(0, 2, 1)
        rows.append(
            (group, facts.placed(group, points), fronts * np.sign(np.linalg.det(linear))[:, None, None])
        )
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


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
