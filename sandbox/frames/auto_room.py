"""Whether a scene is a room, and where to stand to show it."""

import numpy as np

from sandbox.frames.probe import UP, Probe, heading
from sandbox.scene.camera import Camera

_POINTS, _RAYS = 300, 48
_STANDPOINTS = 60
_EYE_HEIGHT = 1.6


def room_points(probe: Probe) -> np.ndarray:
    """Points in the air of a room that takes up much of the subject, or none."""
    points = _scatter(probe)
    if len(points) == 0:
        return points
    directions = probe.random.normal(size=(len(points), _RAYS, 3))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    hits = probe.caster.intersect(np.repeat(points, _RAYS, axis=0), directions.reshape(-1, 3))
    met, normals = hits.hit.reshape(-1, _RAYS), probe.normals(hits).reshape(directions.shape)
    span = np.where(met, hits.t.reshape(met.shape), 0).mean(axis=1)
    inside = (met.mean(axis=1) > 0.72) & (span > 0.25 * probe.extent.min())
    level = np.abs(normals[..., 1]) > 0.95
    # Within a solid only backs of triangles show, and the ground. A room wound so has furniture or a gap.
    if not _is_room_sized_box(probe, inside.mean()):
        fronts = ((normals * directions).sum(axis=2) < 0) & ~level
        hollow = inside & (fronts | ~met).any(axis=1)
        if hollow.sum() < 0.4 * inside.sum():
            return points[:0]
    # A floor or a ceiling tells a room from a rounded object that is wound inside out.
    return points[inside] if inside.mean() > 0.2 and level[inside].mean() > 0.12 else points[:0]


def _scatter(probe: Probe) -> np.ndarray:
    """Evenly through the subject's outline on the ground, which may be turned any way."""
    points = probe.random.uniform(probe.low, probe.high, (10 * _POINTS, 3))
    ways = np.array([heading(azimuth) for azimuth in range(0, 360, 15)]).T
    return points[(points @ ways < (probe.points @ ways).max(axis=0)).all(axis=1)][:_POINTS]


def _is_room_sized_box(probe: Probe, filled: float) -> bool:
    """Only metres can tell an empty room that is wound outwards from a solid block."""
    height, (width, length) = probe.extent[1], np.sort(probe.extent[::2])
    return bool(filled > 0.95 and 2.2 < height < 6 and width > 1.5 and length > 1.2 * height)


def open_side_view(probe: Probe, aspect: float, fov: float) -> Camera | None:
    """The view into a shallow box that lacks one wall."""
    for azimuth in (0, 180, 90, 270):
        outwards = heading(azimuth).round()
        face = probe.extent * (1 - np.abs(outwards))
        depth, width, height = probe.extent @ np.abs(outwards), face[::2].max(), face[1]
        starts = probe.centre + probe.random.uniform(-0.48, 0.48, (256, 3)) * face + depth * outwards
        entered = ~probe.caster.occluded(starts, -outwards, 0.6 * depth)
        floored = probe.caster.occluded(starts - 0.6 * depth * outwards, -UP)
        backed = probe.caster.occluded(starts, -outwards)
        if (entered & floored & backed).mean() > 0.7 and depth < 2 * max(width, height):
            back = depth / 2 + 0.5 * max(height, width / aspect) / np.tan(np.radians(fov) / 2)
            return Camera(probe.centre + back * outwards, probe.centre, fov)
    return None


def room_view(probe: Probe, points: np.ndarray, aspect: float, fov: float) -> Camera:
    """The view with detail all across it, above all in the middle, much depth, and nothing in the way."""
    eyes, height = _standpoints(probe, points)
    views = [
        Camera(eye, eye + probe.size / 4 * heading(azimuth, -6), fov)
        for eye in eyes
        for azimuth in np.arange(0, 360, 30) + probe.random.uniform(0, 30)
    ]
    hits, directions = probe.look(views, aspect)
    nearness = 1 / hits.t.reshape(directions.shape[:3])
    # Across a plane, one over depth is linear, so its second differences find shapes however finely meshed.
    bends = np.abs(np.diff(nearness, 2, axis=1))[:, :, 1:-1] + np.abs(np.diff(nearness, 2, axis=2))[:, 1:-1]
    shapes = bends > 0.02 * nearness[:, 1:-1, 1:-1]
    strips = [np.log(strip.mean(axis=(1, 2)) + 0.04) for strip in np.array_split(shapes, 3, axis=2)]
    detail = np.average(strips, axis=0, weights=(1, 2, 1))
    depths = np.where(hits.hit, hits.t, height).reshape(len(views), -1)
    depth = np.log((depths**2).mean(axis=1)) / 2  # squared, so that a long vista counts though it looks small
    blocked = (nearness[:, :, 6:-6] > 0.8 / height).mean(axis=(1, 2))
    return views[int(np.argmax(2 * detail + depth - 3 * blocked))]


def _standpoints(probe: Probe, points: np.ndarray) -> tuple[np.ndarray, float]:
    """Eyes over the floor, not over furniture, and their height: a person's, if the units can be metres."""
    below, above = (probe.caster.intersect(points, way).t for way in (-UP, UP))
    floors = np.maximum(points[:, 1] - below, probe.low[1])
    rooms = np.minimum(points[:, 1] + above, probe.high[1]) - floors
    headroom = np.quantile(rooms, 0.6, method="lower")
    height = _EYE_HEIGHT if 2 < headroom < 15 else 0.55 * headroom
    free = rooms > 1.1 * height
    free &= floors <= np.quantile(floors[free], 0.3) + 0.2 * height
    eyes = np.column_stack([points[:, 0], floors + height, points[:, 2]])[free]
    sideways = np.tile([heading(azimuth) for azimuth in range(0, 360, 45)], (len(eyes), 1))
    cramped = (
        probe.caster.occluded(np.repeat(eyes, 8, axis=0), sideways, 0.2 * height).reshape(-1, 8).any(axis=1)
    )
    eyes = eyes if cramped.all() else eyes[~cramped]
    # Half are the furthest from the middle, as a photographer backs into a corner.
    order = np.argsort(-np.linalg.norm(eyes - eyes.mean(axis=0), axis=1))
    return eyes[np.union1d(order[: _STANDPOINTS // 2], np.arange(len(eyes))[: _STANDPOINTS // 2])], height
