"""`sandbox.inspect`: a walk that is audited, and the structure at one of its frames."""

import os
import pathlib
import pickle
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kernels.core.levels import NO_SHAPE
from sandbox import paths
from sandbox.device.backend import use_backend
from sandbox.errors import InputError
from sandbox.frames.progress import Progress
from sandbox.frames.renderer import split_settings
from sandbox.frames.settings import Settings
from sandbox.frames.trace import given_lighting, lighting_for_streaming
from sandbox.inspector import audit_views, views
from sandbox.inspector.audit import Audit
from sandbox.inspector.defaults import AUDIT, FRAMES, UNUSED, VIEW_SIZE
from sandbox.inspector.evidence import Evidence
from sandbox.inspector.faults.facts import Facts
from sandbox.inspector.faults.kinds import FAULTS
from sandbox.inspector.plate import Legend, Plate, memory
from sandbox.inspector.sight import Sight
from sandbox.inspector.table import instance_table
from sandbox.inspector.viewpoint import overview, telling_frame
from sandbox.inspector.walk import Walk
from sandbox.policies import AnyPolicy, Both, parse
from sandbox.policies.request import name_of
from sandbox.scene import checks
from sandbox.scene.camera import Camera, Point
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.streaming.budget import FIRST
from sandbox.streaming.record import Record
from sandbox.streaming.settings import Streaming
from sandbox.streaming.streamer import Streamer
from sandbox.study.policy_copies import pickled
from sandbox.study.resident_map import ResidentMap
from sandbox.study.showing.columns import percent

VIEWS = (*views.VIEWS, "hits", "faults", "map")


def inspect(
    scene: Scene,
    policy: AnyPolicy | str | None = None,
    path: paths.Path | Camera | str | os.PathLike[str] | None = None,
    *,
    player: ArrayLike | None = None,
    frames: int | None = None,
    speed: float | None = None,
    fov: float | None = None,
    at: int | None = None,
    since: int | None = None,
    eye: Point | None = None,
    target: Point | None = None,
    view_size: tuple[int, int] = VIEW_SIZE,
    lighting: Lighting | None = None,
    backend: str = "auto",
    progress: bool | None = None,
    **settings: Any,
) -> "Inspection":
    """Audit the structure along a path, and stop the player at frame `at` for a look inside.

    `path` is a Path, a Camera, a path file or a name; by default the automatic walk. In its place `player` is
    a point at which to turn round, or several to walk through. Changes are shown `since` that frame. `eye`
    and `target` are the pictures' viewpoint. Further keywords are those of `trace`, for the audit's frames.
    """
    checked_scene(scene)
    policy = parse("all" if policy is None else policy)
    lighting = given_lighting(
        lighting, **{name: settings.pop(name, None) for name in ("sun", "sun_irradiance", "sky")}
    )
    if unused := [name for name in UNUSED if name in settings]:
        raise InputError(
            f"inspect counts the hybrid frame's rays and lights no picture, so it takes no {unused[0]}"
        )
    picture, streaming = split_settings(policy, AUDIT | settings)
    assert streaming is not None
    fps = Streaming.of({name: value for name, value in streaming.items() if name != "tags"}).fps
    view_size, copied = Settings(size=view_size).size, pickled(policy, name_of(policy))
    _aimed(Camera((0, 0, 1e30), (0, 0, -1e30)), eye, target)  # refuses a bad point before any work
    with Progress(progress) as status:
        use_backend(backend)
        status.stage("finding the path")
        route = _route(scene, path, player, frames=frames, speed=speed, fov=fov, fps=fps, seed=picture.seed)
        if "fps" in streaming:
            route = paths.Path(route, fps)
        if player is not None:  # at the last point, and as it was at the first
            at, since = (-(route.length > 0) if at is None else at), since or 0
        at = None if at is None else _frame(at, "at", route)
        since = None if since is None else _frame(since, "since", route)
        notes: list[str] = []
        if lighting is None:
            status.stage("checking the light")
            lighting, notes = lighting_for_streaming(scene, route[0], picture)
        walk = Walk(scene, route, copied, lighting, picture, streaming | {"fps": route.fps})
        status.stage("following the rays")
        evidence = Evidence(walk, lambda frame: status.count(frame, len(route), "frames"))
        status.stage("looking for faults")
        if at is None:
            at = telling_frame(walk.go_to(len(route) - 1), route, picture)
        inspection = Inspection(walk, evidence, at, since, view_size, notes)
        inspection.viewpoint = _aimed(inspection.viewpoint, eye, target)
    for note in notes:
        print(note)
    return inspection


class Inspection:
    """The player stands at frame `at` of the `path`; pictures are from the `viewpoint`, which may be set."""

    def __init__(
        self,
        walk: Walk,
        evidence: Evidence,
        at: int,
        since: int | None,
        size: tuple[int, int],
        notes: list[str],
    ) -> None:
        self._walk, self._evidence, self._audit = walk, evidence, Audit(Facts(walk, evidence))
        self._visitor = replace(walk)  # who goes to other frames, so that the player stays put
        self.scene, self.path, self.settings, self.notes = walk.scene, walk.path, walk.settings, notes
        self.at, self.player, self.view_size = at, walk.path[at], size
        self.since = self._last_unlike() if since is None else since
        self.findings, self.groups, self.total = self._audit.findings, self._audit.groups, self._audit.total
        self.flagged, self.idle_bytes = self._audit.flagged.drop(columns="weight"), self._audit.idle_bytes
        self.records, self.gi_rays, self.shadow_rays = (
            evidence.records,
            evidence.gi_rays,
            evidence.shadow_rays,
        )
        self.viewpoint = overview(self.streamer, self.player)

    @property
    def streamer(self) -> Streamer:
        """As it is with the player at `at`."""
        return self._walk.go_to(self.at)

    @property
    def record(self) -> Record:
        return self.records[self.at]

    @property
    def policy(self) -> AnyPolicy:
        """A fresh copy."""
        return pickle.loads(self._walk.policy)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each instance, the largest first."""
        return instance_table(self.scene, self.streamer, self.player, self._evidence, self.flagged)

    def view(
        self,
        name: str = "beside",
        camera: Camera | None = None,
        *,
        eye: Point | None = None,
        target: Point | None = None,
        size: tuple[int, int] | None = None,
        depth: int | Sequence[int] | None = None,
        since: int | None = None,
        top: float | None = None,
    ) -> Plate:
        """One of VIEWS. `depth` is for `boxes`, `since` for `changes`, and `top` ends the scale of `cost`."""
        if not isinstance(name, str) or name not in VIEWS:
            raise InputError(f"there is no view called {name!r}; there are {', '.join(VIEWS)}")
        sight = self.sight(_aimed(self.viewpoint if camera is None else camera, eye, target), size)
        return self.plate(sight, name, depth=depth, since=since, top=top)

    def sight(self, camera: Camera, size: tuple[int, int] | None = None) -> Sight:
        """For several plates from one camera, which then share their rays."""
        return Sight(
            self.streamer, camera, replace(self.settings, size=self.view_size if size is None else size)
        )

    def plate(self, sight: Sight, name: str, since: int | None = None, **choices: Any) -> Plate:
        if name == "hits":
            return views.finished(sight, audit_views.hits(sight, self._evidence.gi_hits), self.player)
        if name == "faults":
            return views.finished(sight, audit_views.faults(sight, self.flagged), self.player)
        if name == "map":
            chart = ResidentMap(sight.streamer.bounds, self.path.eyes, min(sight.settings.size[1], 4096))
            pixels = chart.of_streamer(sight.streamer, self.player)
            return Plate(pixels, pixels / 255, Legend("The path, and what is resident"))
        if name != "changes":
            return views.plate_of(sight, name, self.player, views.Choices(**choices))
        since = self.since if since is None else _frame(since, "since", self.path)
        plate = views.plate_of(sight, name, self.player, views.Choices(before=self._levels_at(since)))
        gap = np.linalg.norm(self.path.eyes[since] - self.player.eye)
        plate.legend.title += (
            f" from frame {since} to frame {self.at}, {gap:,.1f} m apart: "
            f"from {memory(self.records[since].bytes)} to {memory(self.record.bytes)}"
        )
        return plate

    def show(self, fault: str, instance: int | None = None, *, size: tuple[int, int] | None = None) -> Plate:
        """A close look at an instance with this fault, by default its first, in a frame that shows it."""
        rows = self.flagged[self.flagged["fault"].isin(self._faults([fault]))]
        rows = rows if instance is None else rows[rows["instance"] == instance]
        if rows.empty:
            raise InputError(
                f"{'no instance' if instance is None else f'instance {instance} never'} had this fault"
            )
        row = rows.iloc[0]
        streamer, player = self._at_frame(row["frame"]), self.path[row["frame"]]
        settings = replace(self.settings, size=self.view_size if size is None else size)
        return audit_views.close_look(streamer, player, settings, row)

    def mended(self, *faults: str) -> AnyPolicy:
        """The policy without these faults, or without any: to measure with the same `tile_size`."""
        return Both(
            self.policy, self._audit.mend(self.flagged[self.flagged["fault"].isin(self._faults(faults))])
        )

    def save(self, folder: str | os.PathLike[str], *, numbered: bool = False) -> pathlib.Path:
        """Write the page, its pictures and the tables, and give the page's path.

        Only unchanged files of an earlier inspection are replaced. If `numbered`, none is: a folder that
        is in use is passed over for FOLDER-2 and so on.
        """
        from sandbox.inspector.folder import save

        return save(self, folder, numbered)

    @property
    def verdict(self) -> str:
        if self.findings.empty:
            return "No fault was found."
        mean = sum(record.bytes for record in self.records) / len(self.records)
        count, kinds = self.total["instances"], len(self.findings)
        return (
            f"{kinds} kind{'s' * (kinds > 1)} of fault, in {count:,} instance{'s' * (count > 1)}. Mending "
            f"{'them' if count > 1 else 'it'} gains {memory(self.total['mean_bytes'])} of the "
            f"{memory(mean)} that are resident on average, or {percent(self.total['share'])}."
        )

    def __repr__(self) -> str:
        lines = [
            f"  {row.fault:<12}{row.instances:>8,}{memory(row.mean_bytes):>14}  {row.title}"
            for row in self.findings.itertuples()
        ]
        if self.idle_bytes:
            lines.append(
                f"Another {memory(self.idle_bytes)} lie in unmet pieces of instances that rays do meet."
            )
        return "\n".join([f"Frame {self.at} of {len(self.path):,} has {self.record}.", self.verdict, *lines])

    def _at_frame(self, frame: int) -> Streamer:
        return (self._walk if frame == self.at else self._visitor).go_to(frame)

    def _faults(self, names: Sequence[str]) -> Sequence[str]:
        for name in names:
            if not isinstance(name, str) or name not in FAULTS:
                raise InputError(f"there is no fault called {name!r}; there are {', '.join(FAULTS)}")
        return names or list(FAULTS)

    def _shapes_at(self, frame: int) -> np.ndarray:
        return next(islice(self._evidence.held(), frame, None))[:, FIRST]

    def _levels_at(self, frame: int) -> np.ndarray:
        shapes = self._shapes_at(frame)
        if shapes.max() >= len(self.streamer.scene.shapes.levels):  # only a later frame has needed levels
            self.streamer.scene.add_levels()
        return np.where(shapes == NO_SHAPE, -1, self.streamer.scene.shapes.levels[shapes])

    def _last_unlike(self) -> int:
        """The latest frame before `at` since which half as many pieces have changed as are resident."""
        now, since = self._shapes_at(self.at), 0
        for frame, held in enumerate(islice(self._evidence.held(), self.at)):
            if np.count_nonzero(held[:, FIRST] != now) > np.count_nonzero(now != NO_SHAPE) / 2:
                since = frame
        return since


def _route(
    scene: Scene, path: Any, player: ArrayLike | None, *, fps: float, seed: int, **timing: Any
) -> paths.Path:
    if path is not None and player is not None:
        raise InputError("give a path or the player's points, not both")
    if isinstance(path, paths.Path | Camera):
        if any(value is not None for value in timing.values()):
            raise InputError(
                "a Path has its own frames, speed and fov; give them to the function that makes it"
            )
        if isinstance(path, paths.Path) and not path:
            raise InputError("the path has no frames")
        return paths.Path(path, fps) if isinstance(path, Camera) else path
    if not isinstance(path, str | os.PathLike | None):
        raise InputError(f"expected a Path, a Camera, a file or a name, not {type(path).__name__}")
    timing = {name: value for name, value in timing.items() if value is not None}
    timing = timing if "speed" in timing else {"frames": FRAMES} | timing
    if player is None:
        return paths.from_spec(path, scene, fps=fps, seed=seed, **timing)
    points = np.atleast_2d(checks.floats(player, "the player's points", np.float64, (3,), (None, 3)))
    if len(points) != 1:
        return paths.waypoints(points, fps=fps, **timing)
    if "speed" in timing:
        raise InputError("a player who stands at one point has no speed; give a number of frames")
    return paths.spin(points[0], fps=fps, **timing)


def _frame(number: int, what: str, path: paths.Path) -> int:
    """Negative ones count from the end."""
    return checks.whole(number, f"the frame {what!r}", -len(path), len(path) - 1) % len(path)


def _aimed(camera: Camera, eye: Point | None, target: Point | None) -> Camera:
    if not isinstance(camera, Camera):
        raise InputError(f"expected a Camera, not {type(camera).__name__}")
    return replace(
        camera, eye=camera.eye if eye is None else eye, target=camera.target if target is None else target
    )
