"""The streamer: each frame it asks the policy, and gives it what the budgets allow."""

import math
import time
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernels.bvh.forest import blas_bytes
from kernels.core.levels import DRAWS, NO_SHAPE
from kernels.runtime import ti
from sandbox.device.backend import use_backend
from sandbox.device.scene import CELL, DeviceScene, origin_for
from sandbox.errors import InputError
from sandbox.policies.request import ABSENT, AnyPolicy, Request, ask, defaults_of, reach_of
from sandbox.policies.spec import parse
from sandbox.policies.view import View
from sandbox.scene.camera import Camera
from sandbox.scene.scene import Scene
from sandbox.streaming.budget import FIRST, PINNED, SECOND, STAND_IN, Prices
from sandbox.streaming.catalog import Catalog
from sandbox.streaming.loader import Loader
from sandbox.streaming.nearby import Nearby
from sandbox.streaming.raycaster import RayCaster
from sandbox.streaming.record import Record
from sandbox.streaming.residents import Residents
from sandbox.streaming.settings import Streaming

# What is known of each piece: where and when the policy last wanted all that it holds, and its moves.
_HISTORY = np.dtype([("eye", float, 3), ("frame", np.int64), ("moved", bool), ("credit", float)], align=True)


class Streamer:
    """Keeps the BVH that a policy asks for. Further keywords are the fields of `Streaming`.

    Pieces are what is streamed. `source` gives each one's instance in the scene; `tags` are name patterns.
    """

    def __init__(
        self,
        scene: Scene,
        policy: AnyPolicy | str = "all",
        *,
        tags: Mapping[str, str] | None = None,
        backend: str = "auto",
        **settings: Any,
    ) -> None:
        if not isinstance(scene, Scene):
            raise InputError(f"expected a Scene, not {type(scene).__name__}; sandbox.load reads files")
        self.policy = parse(policy)
        settings, known = defaults_of(self.policy) | settings, [field.name for field in fields(Streaming)]
        if unknown := [name for name in settings if name not in known]:
            raise InputError(
                f"there is no streaming setting called {unknown[0]!r}; there are {', '.join(known)}"
            )
        self.settings = Streaming(**settings)
        use_backend(backend)
        self.catalog = Catalog(scene, self.settings.tile_size, self.settings.piece_triangles, tags)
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
        self._nearby, self._loader = Nearby(self.catalog.bounds, self._residents.tiles), Loader(self.settings)
        self._history, self._extra = np.zeros(len(self.catalog.source), _HISTORY), self.catalog.edited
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
        return np.where(shapes == NO_SHAPE, ABSENT, self.catalog.device.shapes.levels[shapes])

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
        self._history = np.append(self._history, np.zeros(len(pieces), _HISTORY))
        self._changed(pieces)
        return numbers

    def _changed(self, pieces: np.ndarray) -> None:
        self.residents.follow(self.catalog.device)
        self._history["moved"][pieces], self._extra = True, np.union1d(self._extra, pieces)

    def step(
        self, camera: Camera, size: tuple[int, int] = (1920, 1080), *, settle: bool | None = None
    ) -> Record:
        """Stream for one frame. One that settles, as the first does by default, waits for nothing."""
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
        began = time.perf_counter()
        view = self._view(camera, size)
        request = ask(self.policy, view)
        asked = time.perf_counter()

        table, blends = self._wanted(view, request)
        self.residents.follow(self.catalog.device)
        involved = np.flatnonzero(
            (table != NO_SHAPE).any(axis=1) | (self.residents.held[view.instances] != NO_SHAPE).any(axis=1)
        )
        self._catch_up(view.instances, request)
        pieces, table, blends = view.instances[involved], table[involved], blends[involved]
        priorities = -view.distance[involved] + self.settings.hysteresis * (table[:, STAND_IN] != NO_SHAPE)
        if request.priority is not None:
            priorities = request.priority[involved]
        held, loaded, wanted_bytes = self._plan(pieces, table, priorities, eye, settle)
        if len(self._extra):  # removed pieces are in no view, but must let go
            gone = self.residents.holders[~self.catalog.device.shapes.present[self.residents.holders]]
            pieces, blends = np.append(pieces, gone), np.append(blends, np.zeros_like(gone))
            held = np.concatenate([held, np.full((len(gone), 3), NO_SHAPE)])
        planned = time.perf_counter()

        moved = self.residents.structure.bytes_moved
        work = self.residents.hold(pieces, held, blends * (held[:, SECOND] != NO_SHAPE))
        ti.sync()
        seconds = {"policy": asked - began, "plan": planned - asked, "build": time.perf_counter() - planned}
        structure, built = self.residents.structure, int(self.scene.shapes.triangle_counts[work.built].sum())
        self._eye, self.frame = eye, self.frame + 1
        return Record(
            frame=self.frame - 1,
            bytes=structure.nbytes,
            peak_bytes=work.peak_bytes,
            blas_bytes=structure.blas_bytes,
            top_bytes=structure.nbytes - structure.blas_bytes,
            free_bytes=structure.pool.free_bytes,
            scratch_bytes=structure.builder.nbytes if structure.builder else 0,
            shading_bytes=self.scene.shading_bytes,
            instances=int(np.count_nonzero((held[:, FIRST] != NO_SHAPE) | (held[:, SECOND] != NO_SHAPE))),
            triangles=structure.triangles,
            tiles=len(structure.tiles),
            builds=len(work.built),
            triangles_built=0 if settle else built,
            triangles_settled=built if settle else 0,
            tiles_built=work.tiles_built,
            evictions=work.evictions,
            bytes_loaded=loaded,
            bytes_moved=structure.bytes_moved - moved,
            waiting=len(self.waiting),
            cut=len(self.cut),
            wanted_bytes=wanted_bytes if len(self.cut) else structure.nbytes,
            seconds=seconds,
        )

    def _view(self, camera: Camera, size: tuple[int, int]) -> View:
        """Of what is within the policy's reach, what is resident, and what has been moved."""
        nearby, y = self._nearby, camera.eye[1]
        heights = self.catalog.bounds[self._extra, :, 1] - y
        height = max(y - nearby.floor, nearby.ceiling - y, np.abs(heights).max(initial=0))
        reach = reach_of(self.policy, height)
        if math.isinf(reach):
            pieces = np.arange(len(self.source))
        else:
            pieces = np.concatenate([nearby(camera.eye, reach), self.residents.holders, self._extra])
            pieces.sort(kind="stable")  # which is quick on sorted runs
            pieces = pieces[np.append(True, pieces[1:] != pieces[:-1])[: len(pieces)]]
        if len(self._extra):
            pieces = pieces[self.catalog.device.shapes.present[pieces]]
        fps = self.settings.fps
        velocity = np.zeros(3) if self._eye is None else (camera.eye - self._eye) * fps
        current = self._levels_of(self.residents.held[pieces, FIRST])
        return View(
            self.catalog,
            pieces,
            current,
            camera,
            size,
            velocity,
            self.frame,
            self.frame / fps,
            self.settings.budget_bytes,
        )

    def _wanted(self, view: View, request: Request) -> tuple[np.ndarray, np.ndarray]:
        """The table of shapes that the policy asks for, beside those that may stand in; and the blends."""
        levels = np.full((len(view), 4), ABSENT)
        for column, asked in ((FIRST, request.level), (SECOND, request.second), (PINNED, request.pinned)):
            levels[:, column] = ABSENT if asked is None else asked
        if levels.max(initial=0) > 0:
            self.catalog.lod_table()
        shapes = self.catalog.device.shapes
        found = shapes.chains[view.shape[:, None], np.minimum(levels, shapes.chains.shape[1] - 1)]
        table, blends = np.where(levels == ABSENT, NO_SHAPE, found), np.zeros(len(view), int)
        if request.blend is not None:
            blends = np.rint(request.blend * DRAWS).astype(int) * (table[:, SECOND] != NO_SHAPE)
            table[blends == DRAWS, FIRST] = table[blends == DRAWS, SECOND]
            table[(blends == 0) | (table[:, FIRST] == table[:, SECOND]), SECOND] = NO_SHAPE
        table[:, STAND_IN] = self.residents.held[view.instances, FIRST]
        return table, blends

    def _catch_up(self, pieces: np.ndarray, request: Request) -> None:
        """Bring moved pieces' places up to date, each on its share of frames."""
        rows = np.flatnonzero(self._history["moved"][pieces]) if len(self._extra) else pieces[:0]
        if len(rows):
            moved, credit = pieces[rows], self._history["credit"]
            credit[moved] += 1 if request.update_rate is None else request.update_rate[rows]
            due = moved[
                (credit[moved] > 1 - 1e-9) | (self.residents.held[moved, :PINNED] == NO_SHAPE).all(axis=1)
            ]
            credit[due], self._history["moved"][due] = np.maximum(credit[due] - 1, 0), False
            self.residents.catch_up(due)

    def _lingering(self, pieces: np.ndarray, table: np.ndarray, eye: np.ndarray) -> np.ndarray:
        """Which pieces keep more than is asked for, since it was asked for just now and near here."""
        levels, first, held = self.catalog.device.shapes.levels, table[:, FIRST], table[:, STAND_IN]
        surplus = (
            (held != NO_SHAPE)
            & (table[:, SECOND] == NO_SHAPE)
            & ((first == NO_SHAPE) | (levels[first] > levels[held]))
        )
        self._history["eye"][pieces[~surplus]], self._history["frame"][pieces[~surplus]] = eye, self.frame
        last = self._history[pieces[surplus]]
        near = np.linalg.norm(last["eye"] - eye, axis=1) < self.settings.hysteresis
        surplus[surplus] = near & (self.frame - last["frame"] <= self.settings.linger)
        return surplus

    def _plan(
        self, pieces: np.ndarray, table: np.ndarray, priorities: np.ndarray, eye: np.ndarray, settle: bool
    ) -> tuple[np.ndarray, int, int]:
        """What these pieces are to hold after this frame; the bytes loaded; and those wanted, if cut."""
        budget, counts = self.settings.budget_bytes, self.catalog.device.shapes.triangle_counts
        structure, asked = self.residents.structure, table.copy()
        lingering = self._lingering(pieces, table, eye)
        table[lingering, FIRST] = table[lingering, STAND_IN]
        entered = ~self.residents.baked[pieces] | (table[:, SECOND] != NO_SHAPE)
        prices = Prices(
            structure.shape_bytes,
            entered,
            self.residents.tiles[pieces],
            table[:, FIRST] != NO_SHAPE,
            priorities,
        )

        # First what should be resident in the end. Lingering gives way before anything is cut.
        is_goal, is_pin, wanted_bytes = np.arange(4) != STAND_IN, np.arange(4) == PINNED, 0
        goal = claimed = (table != NO_SHAPE) & is_goal
        if budget is not None and prices.total(table, claimed) > budget:
            table, prices.traced = asked, asked[:, FIRST] != NO_SHAPE
            claimed = (table != NO_SHAPE) & is_goal
            wanted_bytes = prices.total(table, claimed)
            goal = prices.fit(table, budget, claimed & is_pin, claimed & ~is_pin)

        # Then what of it can be had in this frame.
        missing = goal & (structure.starts[table] < 0)
        queue = (
            table.ravel()[prices.claims(missing & is_pin, missing & ~is_pin)] if missing.any() else pieces[:0]
        )
        queue = queue[np.sort(np.unique(queue, return_index=True)[1])]
        chosen, loaded = queue, int(blas_bytes(counts[queue]).sum())
        if not settle:
            chosen, loaded = self._loader.advance(
                queue, structure.shape_bytes[queue], counts[queue], self.frame
            )
        arriving = missing & np.isin(table, chosen) if len(chosen) else np.zeros_like(missing)
        granted = (goal & ~missing) | arriving

        # The old level stands in until the new one is there, unless the budget holds only one of the two.
        old = (table != NO_SHAPE) & ~is_goal & prices.traced[:, None]
        stand_ins = old & ~granted[:, [FIRST]]
        if budget is not None and stand_ins.any() and prices.total(table, granted | stand_ins) > budget:
            waiting = old & missing[:, [FIRST]]
            patient = prices.fit(table, budget, goal & ~missing, waiting, arriving, stand_ins & ~waiting)
            stuck = settle or (arriving.any() and not (patient & arriving).any())
            granted = prices.fit(table, budget, granted, stand_ins) if stuck else patient
        else:
            granted |= stand_ins

        have = np.where(granted, table, NO_SHAPE)
        held = have[:, :STAND_IN].copy()
        for column in (STAND_IN, SECOND, PINNED):
            bare = (held[:, FIRST] == NO_SHAPE) & prices.traced
            held[bare, FIRST] = have[bare, column]
        held[held[:, FIRST] == held[:, SECOND], SECOND] = NO_SHAPE
        self.cut, self.waiting = pieces[(claimed & ~goal).any(axis=1)], pieces[(goal & ~granted).any(axis=1)]
        return held, loaded, wanted_bytes
