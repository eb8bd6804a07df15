"""A camera for a scene that has none, found by probing it with rays."""

import numpy as np

from sandbox.scene.camera import Camera
from sandbox.scene.scene import Scene
from sandbox.streaming.raycaster import Intersections, RayCaster

_UP = np.array([0.0, 1.0, 0.0])
_GRID = (24, 14)  # rays with which a candidate is judged


def choose_camera(scene: Scene, aspect: float, fov: float | None = None) -> tuple[Camera, str]:
    """The camera, and a few words on where it stands."""
    probe = _Probe(scene, aspect)
    indoors = probe.indoor_points()
    if len(indoors) and (facing := probe.open_side(fov or 40)):
        camera, kind = facing, "in front of the open side"
    elif len(indoors):
        camera, kind = probe.best(probe.room_views(indoors, fov or 55), indoors=True), "inside"
    elif probe.is_landscape():
        camera, kind = probe.best(probe.aerial_views(fov or 45)), "from above"
    else:
        camera, kind = probe.best(probe.orbit_views(fov or 35)), "from outside"
    return camera, kind


def _heading(azimuth: float, elevation: float = 0.0) -> np.ndarray:
    """An azimuth of 0 is +Z, which models face. In degrees."""
    a, e = np.radians([azimuth, elevation])
    return np.array([np.sin(a) * np.cos(e), np.sin(e), np.cos(a) * np.cos(e)])


class _Probe:
    def __init__(self, scene: Scene, aspect: float) -> None:
        self.scene, self.aspect, self.caster = scene, aspect, RayCaster(scene)
        self.random = np.random.default_rng(0)
        self.points = self._subject()
        self.low, self.high = self.points.min(axis=0), self.points.max(axis=0)
        self.centre, self.extent = (self.low + self.high) / 2, self.high - self.low
        self.size = float(np.linalg.norm(self.extent))

    def _corners(self, instances: np.ndarray, triangles: np.ndarray) -> np.ndarray:
        meshes, local = self.scene.instance_mesh[instances], np.empty((len(instances), 3, 3))
        order = np.argsort(meshes, kind="stable")
        for rows in np.split(order, np.unique(meshes[order], return_index=True)[1])[1:]:
            mesh = self.scene.meshes[meshes[rows[0]]]
            local[rows] = mesh.positions[mesh.triangles[triangles[rows]]]
        transforms = self.scene.transforms[instances]
        return local @ transforms[:, :3, :3].transpose(0, 2, 1) + transforms[:, None, :3, 3]

    def _subject(self) -> np.ndarray:
        """Corners of triangles from all over the scene, less a far larger floor or backdrop, and strays."""
        counts = np.array([len(mesh.triangles) for mesh in self.scene.meshes])[self.scene.instance_mesh]
        ends = np.cumsum(counts)
        numbers = np.unique(np.linspace(0, ends[-1] - 1, 6000).astype(np.int64))
        instances = np.searchsorted(ends, numbers, side="right")
        points = self._corners(instances, numbers - (ends - counts)[instances]).reshape(-1, 3)
        low, high = np.quantile(points, [0.1, 0.9], axis=0)
        reach = np.linalg.norm(high - low)
        near = np.abs(points - (low + high) / 2).max(axis=1) <= 2.5 * reach
        self.is_whole = not 0 < 12 * reach < np.linalg.norm(np.ptp(self.scene.bounds, axis=0))
        return np.vstack([points, self._extremes(points)]) if self.is_whole else points[near]

    def _extremes(self, points: np.ndarray) -> np.ndarray:
        """Stand-ins for the scene's outermost corners, which a sample may have missed."""
        extremes = points[np.concatenate([points.argmin(axis=0), points.argmax(axis=0)])]
        extremes[np.arange(6), np.arange(6) % 3] = self.scene.bounds.ravel()
        return extremes

    def _fronts(self, hits: Intersections, directions: np.ndarray) -> np.ndarray:
        """Which rays met the front of a triangle."""
        met = hits.hit
        a, b, c = self._corners(hits.instance[met], hits.triangle[met]).transpose(1, 0, 2)
        mirror = np.sign(np.linalg.det(self.scene.transforms[hits.instance[met], :3, :3]))
        fronts = np.zeros(len(met), bool)
        fronts[met] = (np.cross(b - a, c - a) * directions[met]).sum(axis=1) * mirror < 0
        return fronts

    def indoor_points(self) -> np.ndarray:
        """Points in a room that takes up much of the scene, or none. The inside of a solid is not a room."""
        points = self.random.uniform(self.low, self.high, (400, 3))
        directions = self.random.normal(size=(len(points) * 48, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        hits = self.caster.intersect(np.repeat(points, 48, axis=0), directions)
        distances = hits.t.reshape(len(points), -1)
        enclosed = np.isfinite(distances).mean(axis=1) > 0.72
        roomy = np.where(np.isfinite(distances), distances, 0).mean(axis=1) > 0.27 * self.extent.min()
        inside = enclosed & roomy
        if inside.mean() < 0.2:
            return points[:0]
        fronts = self._fronts(hits, directions).reshape(len(points), -1)
        is_open = np.isfinite(distances[inside]).mean() < 0.95
        return points[inside] if is_open or fronts[inside].mean() > 0.01 else points[:0]

    def open_side(self, fov: float) -> Camera | None:
        """The view into a box that lacks one wall."""
        for azimuth in (0, 180, 90, 270):
            outwards = _heading(azimuth).round()
            depth = self.extent @ np.abs(outwards)
            width, height = self.extent @ np.abs(np.cross(outwards, _UP)), self.extent[1]
            across = self.random.uniform(-0.48, 0.48, (256, 3)) * self.extent * (1 - np.abs(outwards))
            entered = self.caster.intersect(self.centre + across + depth * outwards, -outwards).t - depth / 2
            if ((entered > 0.08 * depth) & np.isfinite(entered)).mean() > 0.85 and depth < 2 * max(
                width, height
            ):
                back = depth / 2 + 0.51 * max(height, width / self.aspect) / np.tan(np.radians(fov) / 2)
                return Camera(self.centre + back * outwards, self.centre, fov)
        return None

    def room_views(self, points: np.ndarray, fov: float) -> list[Camera]:
        """From eye height, in a room of any scale."""
        below, above = (self.caster.intersect(points, way).t for way in (-_UP, _UP))
        standing = np.isfinite(below)
        if standing.any():
            points, below, above = points[standing], below[standing], above[standing]
            clear = below + np.minimum(above, self.high[1] - points[:, 1])
            lift = np.where((clear > 2) & (clear < 15), 1.6, 0.5 * clear)
            points = points + np.outer(lift - below, _UP)
        reach = self.size / 4
        return [Camera(p, p + reach * _heading(a, -4), fov) for p in points[:70] for a in range(0, 360, 30)]

    def is_landscape(self) -> bool:
        """Wide, low and of many parts."""
        is_low = self.extent[1] < 0.25 * self.extent[::2].min()
        return is_low and self.extent[::2].min() > 100 and self.scene.triangle_count > 500

    def aerial_views(self, fov: float) -> list[Camera]:
        middles = np.median(self.points, axis=0), self.centre
        span = self.extent[::2].min()
        views = []
        for middle in middles:
            drop = self.caster.intersect([middle[0], self.high[1] + 1, middle[2]], -_UP).t[0]
            target = np.array(
                [middle[0], self.high[1] + 1 - drop if np.isfinite(drop) else middle[1], middle[2]]
            )
            views += [Camera(target + 0.3 * span * _heading(a, 30), target, fov) for a in range(-50, 170, 30)]
        return views

    def orbit_views(self, fov: float) -> list[Camera]:
        """Each just holds the subject. Those from the sunlit front come first."""
        half = np.tan(np.radians(fov) / 2) * np.array([self.aspect, 1]) * 0.88
        views = []
        for elevation, azimuth in [
            (20, 30),
            (20, 60),
            (20, -30),
            (20, 120),
            (20, 210),
            (20, -60),
            (50, 30),
            (-30, 30),
        ]:
            outwards = _heading(azimuth, elevation)
            right, up, _ = Camera(outwards, (0, 0, 0)).axes()
            flat, towards = (
                (self.points - self.centre) @ np.array([right, up]).T,
                (self.points - self.centre) @ outwards,
            )
            middle = (flat.min(axis=0) + flat.max(axis=0)) / 2
            target = self.centre + middle @ [right, up]
            distance = (towards + (np.abs(flat - middle) / half).max(axis=1)).max()
            views.append(Camera(target + max(distance, 0.1 * self.size) * outwards, target, fov))
        return views

    def best(self, views: list[Camera], indoors: bool = False) -> Camera:
        """The view that shows most: in a room, varied things at varied depths with nothing in the way."""
        x, y = np.meshgrid(*(np.linspace(-0.95, 0.95, steps) for steps in _GRID))
        half = np.tan(np.radians(views[0].fov) / 2)
        grid = np.column_stack([x.ravel() * half * self.aspect, y.ravel() * half, np.ones(x.size)])
        directions = np.concatenate([grid @ view.axes() for view in views])
        hits = self.caster.intersect(np.repeat([view.eye for view in views], len(grid), axis=0), directions)
        met = hits.hit.reshape(len(views), -1)
        things = (hits.instance.astype(np.int64) << 32 | hits.triangle >> 3).reshape(len(views), -1)
        detail = np.log1p((np.diff(np.sort(things, axis=1), axis=1) != 0).sum(axis=1))
        if indoors:
            depths = np.where(met, hits.t.reshape(met.shape), 0.1 * self.size) / self.size
            scores = (
                detail
                + 1.2 * np.log(depths + 1e-6).mean(axis=1)
                + 2 * met.mean(axis=1)
                - 4 * (depths < 0.07).mean(axis=1)
            )
        else:
            shown = (met & (self._fronts(hits, directions) | self._two_sided(hits)).reshape(met.shape)).mean(
                axis=1
            )
            scores = np.log(shown + 1e-3) + 0.5 * detail - 0.07 * np.arange(len(views)) * (8 / len(views))
        return views[int(np.argmax(scores))]

    def _two_sided(self, hits: Intersections) -> np.ndarray:
        meshes = np.array([all(m.two_sided for m in mesh.materials) for mesh in self.scene.meshes])
        return meshes[self.scene.instance_mesh[hits.instance]]
