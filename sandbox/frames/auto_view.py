"""A camera for a scene that has none."""

import numpy as np

from sandbox.frames.auto_room import open_side_view, room_points, room_view
from sandbox.frames.probe import UP, Probe, heading
from sandbox.scene.camera import Camera
from sandbox.scene.scene import Scene

# Azimuth, elevation, and how many times more a view must show than the first, to be taken instead.
# The first have the default sun to one side, which brings out form.
_AROUND = np.array(
    [
        *[(-32, 18, 1), (-58, 18, 1.2), (32, 18, 1.5), (65, 18, 1.7), (-25, 38, 1.5)],
        *[(140, 18, 2.5), (-140, 18, 3), (-25, -40, 8)],
    ]
)
_OVER = np.array([(-70, 24, 1), (160, 24, 1.03), (-40, 24, 1.1), (130, 24, 1.1), (45, 35, 1.5)])
_FILL = 0.9  # of the frame, by an object


def choose_camera(scene: Scene, aspect: float, fov: float | None = None) -> tuple[Camera, str]:
    """The camera, and a few words on where it stands."""
    probe = Probe(scene)
    points = room_points(probe)
    if len(points):
        if facing := open_side_view(probe, aspect, fov or 40):
            return facing, "in front of the open side"
        return room_view(probe, points, aspect, fov or _lens(55, aspect)), "inside"
    if _is_landscape(probe):
        return _aerial_view(probe, aspect, fov or _lens(40, aspect)), "from above"
    return _outside_view(probe, aspect, fov or _lens(32, aspect)), "from outside"


def _lens(fov: float, aspect: float) -> float:
    """The vertical angle that takes in as much as `fov` does in a 16:9 picture."""
    half = np.tan(np.radians(fov) / 2) * np.sqrt(16 / 9 / aspect)
    return float(np.clip(np.degrees(2 * np.arctan(half)).round(), 1, 90))


def _is_landscape(probe: Probe) -> bool:
    """Low, of many parts, and too wide to be a flat object."""
    width = probe.extent[::2].min()
    return bool(probe.extent[1] < 0.3 * width and width > 100 and probe.scene.triangle_count > 500)


def _aerial_view(probe: Probe, aspect: float, fov: float) -> Camera:
    """Towards where the tallest things stand, from near enough that the land fills the frame."""
    tallest = np.argsort(-np.ptp(probe.subject[..., 1], axis=1))[: 1 + len(probe.subject) // 30]
    target = np.median(probe.subject[tallest], axis=(0, 1))
    target[::2] = np.clip(target, probe.centre - probe.extent / 4, probe.centre + probe.extent / 4)[::2]
    span, views = probe.extent[::2].min(), []
    distance = np.clip(
        10 * probe.extent[1], 0.03 * span, 0.35 * span
    )  # so that single things can be made out
    for azimuth, elevation, _ in _OVER:
        eye = target + distance * heading(azimuth, elevation)
        ground = eye[1] + span - probe.caster.intersect(eye + span * UP, -UP).t[0]
        eye[1] = max(eye[1], ground + 0.2 * distance)
        views.append(Camera(eye, tuple(target), fov))
    return _fullest(probe, views, aspect, _OVER[:, 2])


def _outside_view(probe: Probe, aspect: float, fov: float) -> Camera:
    slopes = _FILL * np.tan(np.radians(fov) / 2) * np.array([aspect, 1])
    views = []
    for azimuth, elevation, _ in _AROUND:
        outwards = heading(azimuth, elevation)
        across = Camera(tuple(outwards), (0, 0, 0)).axes()[:2]
        points = probe.points - probe.centre
        # Each side of the frustum is pushed in until it touches the subject.
        flat, spread = points @ across.T, np.outer(points @ outwards, slopes)
        high, low = (flat + spread).max(axis=0), (flat - spread).min(axis=0)
        target = probe.centre + (high + low) / 2 @ across
        views.append(Camera(target + ((high - low) / (2 * slopes)).max() * outwards, target, fov))
    return _fullest(probe, views, aspect, _AROUND[:, 2])


def _fullest(probe: Probe, views: list[Camera], aspect: float, handicaps: np.ndarray) -> Camera:
    """The view of which the subject covers most. The hidden backs of one-sided meshes do not count."""
    hits, directions = probe.look(views, aspect)
    directions = directions.reshape(len(views), -1, 3)
    depths = np.where(hits.hit, hits.t, 0).reshape(len(views), -1, 1)
    places = np.array([view.eye for view in views])[:, None] + depths * directions
    on_subject = (np.abs(places - probe.centre) < probe.extent / 2 + 0.02 * probe.size).all(axis=2)
    two_sided = np.array([all(m.two_sided for m in mesh.materials) for mesh in probe.scene.meshes])
    fronts = (probe.normals(hits) * directions.reshape(-1, 3)).sum(axis=1) < 0
    drawn = hits.hit & (fronts | two_sided[probe.scene.instance_mesh[hits.instance]])
    cover = (on_subject & drawn.reshape(on_subject.shape)).mean(axis=1)
    return views[int(np.argmax((cover + 0.01) / handicaps))]
