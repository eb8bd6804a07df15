"""The streamer: each frame it asks the policy, and gives it what the budgets allow."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernels.core.levels import NO_SHAPE
from kernels.runtime import ti
from sandbox.device.backend import use_backend
from sandbox.device.editing import EditableScene
from sandbox.device.scene import CELL, DeviceScene, origin_for
from sandbox.errors import InputError
from sandbox.policies.request import ABSENT, AnyPolicy, Request, ask, defaults_of, reach_of
from sandbox.policies.spec import parse
from sandbox.policies.view import View
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.streaming.budget import FIRST
from sandbox.streaming.catalog import Catalog
from sandbox.streaming.gauge import Gauge
from sandbox.streaming.illumination import Illumination
from sandbox.streaming.nearby import Nearby
from sandbox.streaming.planner import Plan, Planner
from sandbox.streaming.raycaster import RayCaster
from sandbox.streaming.record import Record
from sandbox.streaming.refits import Refreshed
from sandbox.streaming.residents import Residents
from sandbox.streaming.settings import Streaming

_WARM_UP = 6  # rounds, in a frame that settles


@dataclass
class Decision:
    plan: Plan
    eye: np.ndarray
    settle: bool
    seconds: dict[str, float]
    due: np.ndarray  # the pieces whose moves reach the BVH
    refreshed: Refreshed
    bytes_moved: int  # by all frames before


class Streamer:
    """Keeps the BVH that a policy asks for. Further keywords are the fields of `Streaming`.

    Pieces are what is streamed. `source` gives each one's instance in the scene; `tags` are name patterns.
    `lighting` is what feedback is gathered under, if the policy asks for that.
    """

    def __init__(
        self,
        scene: Scene,
        policy: AnyPolicy | str = "all",
        *,
        tags: Mapping[str, str] | None = None,
        lighting: Lighting | None = None,
        backend: str = "auto",
        **settings: Any,
    ) -> None:
        checked_scene(scene)
        self.policy = parse(policy)
        self.settings = Streaming.of(defaults_of(self.policy) | settings)
        if not isinstance(lighting, Lighting | None):
            raise InputError(f"expected a Lighting, not {type(lighting).__name__}")
        self.illumination = Illumination(lighting or Lighting())
        use_backend(backend)
        self.catalog = Catalog(scene, self.settings.tile_size, self.settings.piece_triangles, tags)
        _check_whole_meshes(self.catalog.pieces.scene, self.settings.build_triangles)
        self.frame = 0
        self.waiting = self.cut = np.empty(0, int)  # pieces, as `Record` counts them
        self._eye: np.ndarray | None = None
        self._residents: Residents | None = None

    @property
    def residents(self) -> Residents:
        return self._residents or self._start(self.catalog.pieces.scene.bounds.mean(axis=0))

    def _start(self, near: ArrayLike) -> Residents:
        self._residents = None  # freed first
        self.catalog.upload(near)
        self._residents = Residents(self.catalog.device, self.settings.budget_bytes, self.settings.tile_size)
        self._nearby = Nearby(self.catalog.bounds, self._residents.tiles)
        self._planner = Planner(self.catalog, self._residents, self.settings)
        self._gauge = Gauge(self._residents)
        self._near = self._in_view = np.empty(0, int)
        self._edited = self.catalog.edited
        self._lagging, self._credit = np.zeros(len(self.source), bool), np.zeros(len(self.source))
        return self._residents

    @property
    def _uploaded(self) -> Catalog:
        """The catalog, which is put on the device now if no step has done that yet."""
        _ = self.residents
        return self.catalog

    @property
    def scene(self) -> DeviceScene:
        return self.residents.structure.scene

    @property
    def source(self) -> np.ndarray:
        return self.catalog.source

    @property
    def bounds(self) -> np.ndarray:
        """Of each piece, (n, 2, 3)."""
        return self._uploaded.bounds.copy()

    @property
    def levels(self) -> np.ndarray:
        """The level that rays meet of each piece, or ABSENT."""
        return self._levels_of(self.residents.held[:, FIRST])

    def _levels_of(self, shapes: np.ndarray) -> np.ndarray:
        return np.where(shapes == NO_SHAPE, ABSENT, self.catalog.device.shapes.levels.take(shapes))

    def caster(self) -> RayCaster:
        """Casts against what is resident, until the next step. Its instances are pieces."""
        return RayCaster.over(self.scene, self.residents.world)

    def move(self, instances: ArrayLike, transforms: ArrayLike) -> None:
        """Give instances of the scene new 4x4 transforms. Rays see them from the next step on."""
        self._changed(self._uploaded.move(instances, transforms))

    def remove(self, instances: ArrayLike) -> None:
        self._changed(self._uploaded.remove(instances))

    def add(self, mesh: int, transforms: ArrayLike) -> np.ndarray:
        """More instances of `scene.meshes[mesh]`. Gives their numbers."""
        numbers, pieces = self._uploaded.add(mesh, transforms)
        self._lagging, self._credit = (
            np.pad(self._lagging, (0, len(pieces))),
            np.pad(self._credit, (0, len(pieces))),
        )
        self._changed(pieces)
        return numbers

    def _changed(self, pieces: np.ndarray) -> None:
        self.residents.follow(self.catalog.device)
        self._lagging[pieces], self._edited = True, np.union1d(self._edited, pieces)
        self._in_view = np.union1d(self._in_view, pieces)

    def step(
        self,
        camera: Camera,
        size: tuple[int, int] = (1920, 1080),
        *,
        settle: bool | None = None,
        time: float | None = None,
    ) -> Record:
        """Stream for one frame. One that settles, as the first does by default, waits for nothing.

        `time` is the animation's, in seconds; by default the count of frames so far over `fps`.
        """
        return self.apply(self.decide(camera, size, settle, time))

    def decide(
        self, camera: Camera, size: tuple[int, int], settle: bool | None = None, time: float | None = None
    ) -> Decision:
        """The first half of a step: things move and the policy is asked, but pieces hold what they held."""
        if not isinstance(camera, Camera):
            raise InputError(f"expected a Camera, not {type(camera).__name__}")
        eye, settle = np.array(camera.eye), self.frame == 0 if settle is None else settle
        # Far from the origin float32 grows coarse. Moving the origin costs all that is resident.
        if self._residents is None or np.abs(eye - self.scene.origin).max() > (4 * CELL if self.frame else 0):
            if (
                self._residents is None
                or (origin_for(self.catalog.pieces.scene, eye) != self.scene.origin).any()
            ):
                self._start(eye)
        time = self.frame / self.settings.fps if time is None else checks.number(time, "time", 0)
        residents, seconds, marks = self.residents, {}, [perf_counter()]

        def lap(stage: str) -> None:
            marks.append(perf_counter())
            seconds[stage] = marks[-1] - marks[-2]

        if self.scene.shapes.is_animated:
            if (posed := self.catalog.pose(time, camera.eye)) is not None:
                self._lagging[posed] = True
                residents.refitter.posed()
            lap("pose")
        view, request = self._ask(camera, size, time, settle)
        lap("policy")
        due = self._catch_up(view.instances, request, settle)
        plan = self._planner(view, self.catalog.permitted(request, view.instances), settle)
        lap("plan")
        moved, refreshed = residents.structure.bytes_moved, Refreshed()
        if self.scene.shapes.rigged.any():
            held = np.append(
                residents.held.take(due, axis=0), plan.held[np.isin(plan.pieces, due, kind="table")]
            )
            work = math.inf if settle else (self.settings.build_triangles or math.inf) - plan.triangles
            refreshed = residents.refresh(held[held != NO_SHAPE], work)
        lap("build")
        return Decision(plan, eye, settle, seconds, due, refreshed, moved)

    def apply(self, decision: Decision) -> Record:
        """The second half of a step."""
        plan, settle, began = decision.plan, decision.settle, perf_counter()
        residents, refreshed = self.residents, decision.refreshed
        self.waiting, self.cut = plan.waiting, plan.cut
        gone = self._edited[~self.catalog.device.shapes.present[self._edited]]  # in no view, but must let go
        gone = gone[(residents.held[gone] != NO_SHAPE).any(axis=1)]
        held = np.concatenate([plan.held, np.full((len(gone), 3), NO_SHAPE)])
        work = residents.hold(np.append(plan.pieces, gone), held, np.append(plan.blends, 0 * gone))
        ti.sync()
        seconds = decision.seconds | {"build": decision.seconds["build"] + perf_counter() - began}
        structure, counts = residents.structure, self.scene.shapes.triangle_counts
        built = int(counts[work.built].sum() + counts[refreshed.rebuilt].sum())
        if isinstance(self.scene, EditableScene):
            self.scene.next_frame(self.frame == 0)
        self._eye, self.frame = decision.eye, self.frame + 1
        return Record(
            frame=self.frame - 1,
            bytes=structure.nbytes,
            peak_bytes=work.peak_bytes,
            blas_bytes=structure.blas_bytes,
            top_bytes=structure.nbytes - structure.blas_bytes,
            free_bytes=structure.pool.free_bytes,
            scratch_bytes=structure.builder.nbytes if structure.builder else 0,
            shading_bytes=self.scene.shading_bytes,
            instances=len(residents.linked),
            triangles=structure.triangles,
            tiles=len(structure.tiles),
            builds=len(work.built) + len(refreshed.rebuilt),
            triangles_built=0 if settle else built,
            triangles_settled=built if settle else 0,
            tiles_built=work.tiles_built,
            evictions=work.evictions,
            bytes_loaded=plan.bytes_loaded,
            bytes_moved=structure.bytes_moved - decision.bytes_moved,
            waiting=len(self.waiting),
            cut=len(self.cut),
            wanted_bytes=plan.wanted_bytes if len(self.cut) else structure.nbytes,
            refits=len(refreshed.refitted),
            triangles_refitted=int(counts[refreshed.refitted].sum()),
            rebuilds=len(refreshed.rebuilt),
            stale=int(residents.refitter.stale.sum()),
            seconds=seconds,
        )

    def _ask(self, camera: Camera, size: tuple[int, int], time: float, settle: bool) -> tuple[View, Request]:
        """Feedback comes from what is resident, so to settle, a policy that reads it is served in rounds."""
        residents, before = self.residents, None
        for rounds_left in reversed(range(_WARM_UP)):
            self._gauge.begin(camera, size, settle, self.illumination)
            view = self._view(camera, size, time)
            request = ask(self.policy, view)
            if not (settle and self._gauge.was_read and rounds_left):
                break
            before = before or (residents.holdings(), self._lagging.copy())
            self._catch_up(view.instances, request, True)
            plan = self._planner(view, self.catalog.permitted(request, view.instances), True)
            residents.hold(plan.pieces, plan.held, plan.blends)
        if before:  # so that the frame's record counts all that it ends with
            residents.hold(*before[0])
            self._lagging = before[1]
        return view, request

    def _view(self, camera: Camera, size: tuple[int, int], time: float) -> View:
        """Of what is within the policy's reach, what is resident, and what has been moved."""
        nearby, held, y = self._nearby, self.residents.held, camera.eye[1]
        heights = np.abs(self.catalog.bounds[self._edited, :, 1] - y)
        reach = reach_of(self.policy, max(y - nearby.floor, nearby.ceiling - y, heights.max(initial=0)))
        if math.isinf(reach):
            self._in_view, self._near = np.arange(len(self.source)), self._edited[:0]
        elif (near := nearby(camera.eye, reach)) is not self._near:
            holders = self._in_view[
                (held[self._in_view] != NO_SHAPE).any(axis=1)
            ]  # only what was in view can hold
            self._near, self._in_view = near, np.unique(np.concatenate([near, holders, self._edited]))
        pieces = self._in_view
        if len(self._edited):
            pieces = pieces[self.catalog.device.shapes.present[pieces]]
        fps, budget = self.settings.fps, self.settings.budget_bytes
        velocity = np.zeros(3) if self._eye is None else (camera.eye - self._eye) * fps
        current = self._levels_of(held[:, FIRST][pieces])
        return View(
            self.catalog, pieces, current, camera, size, velocity, self.frame, time, budget, self._gauge
        )

    def _catch_up(self, pieces: np.ndarray, request: Request, settle: bool) -> np.ndarray:
        """Bring moved pieces' places up to date, each on its share of frames. Gives those that are due."""
        due = pieces[:0]
        if len(self._edited):
            rows = np.flatnonzero(self._lagging[pieces])
            moved, credit = pieces[rows], self._credit
            credit[moved] += 1 if request.update_rate is None or settle else request.update_rate[rows]
            due = moved[(credit[moved] > 1 - 1e-9) | ~self.residents.is_linked(moved)]
            credit[due], self._lagging[due] = np.maximum(credit[due] - 1, 0), False
            self.residents.catch_up(due)
        return due

    @property
    def is_behind(self) -> bool:
        """Whether rays meet anything in an earlier place or pose."""
        residents = self.residents
        return bool(self._lagging[residents.linked].any() or residents.refitter.stale.any())


def _check_whole_meshes(scene: Scene, build_triangles: int | None) -> None:
    for mesh in scene.meshes if build_triangles else ():
        traced = [mesh.ray_mesh] if mesh.ray_mesh else [mesh, *mesh.levels]
        if build_triangles and (count := max(len(part.triangles) for part in traced)) > build_triangles:
            raise InputError(
                f"mesh {mesh.name!r} has authored levels, so it is built whole: "
                f"build_triangles must be at least {count:,}"
            )
