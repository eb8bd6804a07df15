"""One recipe under one policy, along one path."""

from dataclasses import replace
from typing import Any

import numpy as np

from kernels.bvh.rays import World
from kernels.core.buffers import Buffer, add_scaled
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.errors import InputError
from sandbox.frames.shot import Passes
from sandbox.streaming.illumination import Illumination
from sandbox.study.keeping.rows import BLAME, Measurement
from sandbox.study.measuring.bench import seeds_of
from sandbox.study.measuring.cook import Cook, Serving, WatchedShot, blamed
from sandbox.study.measuring.finals import Played, flips
from sandbox.study.measuring.player import Player
from sandbox.study.measuring.recipe_bench import RecipeBench
from sandbox.study.plan import Plan, Run

_HISTORY = 8  # frames, of the final picture's denoiser
_NOT_OF_THE_BVH = ("history", "shading_bytes")


class RecipePlayer:
    """What the recipe bakes, fits or caches is kept along the path, so it must run in every frame.

    For measuring, each run is told that it is a first frame: no seed's light may reach another's.
    """

    def __init__(self, plan: Plan, run: Run, path: int, bench: RecipeBench) -> None:
        assert run.recipe
        self._plan, self._run, self._bench, self.path = plan, run, bench, path
        self.player, self._cook = Player(plan, run, path), Cook(run.recipe.pickled)
        self._kept, self._traces = bench.new_passes(), False
        self._plays = [
            (Cook(run.recipe.pickled), bench.new_passes(_HISTORY)) for _ in range(2 * run.recipe.final)
        ]
        self._light = Illumination(plan.lighting, run.settings.ray_length, run.settings.miss)

    @property
    def frame(self) -> int:
        """The next."""
        return self.player.frame

    def pass_over(self) -> str:
        """Take a frame without measuring it. Gives a hash of what the recipe made."""
        self._begin()
        self.player.apply()
        with blamed(self._number):
            return self._fingerprint(self._whole(), self._play())

    def measure(self) -> Measurement:
        bench, (has_before, changes), first = self._bench, self._begin(), None
        with blamed(self._number):
            if has_before and changes:
                first = self._whole()  # it pays for the maps that this frame must draw again
                if self._traces:
                    self._take("before")
        facts, changed = self.player.apply(), bool(first and self._traces)
        with blamed(self._number):
            whole = self._whole()
            held, played = dict(self._kept.scene_bytes), self._play()
            fingerprint, single = self._fingerprint(whole, played), _copy(whole)
            last = self._take("now")
            everything = self._shot(self._kept, 0, self._everything)
            bench.trace_reference(everything, last.gbuffer, self._seeds[1:])
            if self._number == 0:
                self._check_repeats(last)
            seconds: dict[str, Any] = (first or whole).seconds
            if self._number == 0 or not seconds:
                seconds = self._whole().seconds | {"bake": seconds.get("bake")}
        sums = np.column_stack([bench.meter.sums(changed), bench.light[:, :2]])
        if not self._traces:
            facts = {name: value if name in _NOT_OF_THE_BVH else 0 for name, value in facts.items()}
        facts |= {
            "bvh_bytes": facts["bytes"],
            "pass_bytes": sum(held.values()),
            "bytes": facts["bytes"] + sum(held.values()),
            "peak_bytes": facts["peak_bytes"] + sum(held.values()),
            "held": held,
            "pixels": int(bench.light[0, 2]),
            "has_before": has_before,
            "flip": bench.flip(bench.picture("now")),
            **{f"{name}_seconds": seconds.get(name) for name in ("light", "frame", "bake")},
            "camera": vars(self._plan.paths[self.path][self._number]),
            "more_sums": bench.meter.more_sums(single).tolist(),
            "fingerprint": fingerprint,
        }
        if played:
            facts |= flips(played[0], played[1], self._run.settings.exposure)
        return Measurement(self._run.name, self.path, self._number, facts, sums, np.zeros(0, BLAME))

    def _begin(self) -> tuple[bool, bool]:
        self._number, decided = self.frame, self.player.decide()
        place = self.path, self._number
        self._scene, self._everything = self._bench.everything(self._run, self.player.streamer, *place)
        self._seeds = seeds_of(self._plan, self._run, *place).tolist()
        return decided

    def _shot(self, kept: Passes, seed: int, world: World | None = None, **settings: Any) -> WatchedShot:
        run, streamer = self._run, self.player.streamer
        lens = self._lens(self._number, self._scene)
        return WatchedShot(
            self._plan.scene,
            self._scene,
            world or streamer.residents.world,
            self._plan.lighting,
            self._light.on(self._scene),
            lens,
            lens,
            replace(run.settings, **settings),
            seed,
            kept,
            number=2 * self._number,  # so that no pass takes the last frame for the one before
            time=run.settings.time + self._number / run.streaming.fps,
            streamer=streamer,
        )

    def _lens(self, frame: int, scene: DeviceScene) -> Lens:
        settings = self._run.settings
        error = settings.raster_error_for(self._plan.scene.triangle_count)
        return Lens(self._plan.paths[self.path][frame], settings.size, scene, error)

    def _whole(self) -> Serving:
        """One frame as a game would have it, but for its history. Its seed is none of the reference's."""
        shot = self._shot(self._kept, self._seeds[0])
        serving = self._cook.whole(shot, self._seeds[0])
        self._traces |= shot.traces
        return serving

    def _undenoised(self, seed: int) -> Serving:
        return self._cook.light(self._shot(self._kept, seed, denoise=False), self._seeds[0])

    def _take(self, which: str) -> Serving:
        for number, seed in enumerate(self._seeds[1:]):
            serving = self._undenoised(seed)
            self._bench.meter.take(which, number, serving.gbuffer, serving.parts)
        return serving

    def _check_repeats(self, last: Serving) -> None:
        if last.fingerprint() != self._undenoised(self._seeds[-1]).fingerprint():
            raise InputError(
                "its light is not the same twice, so noise would count as bias; "
                "take random numbers from shot.seed, and drop any history when shot.is_first"
            )

    def _play(self) -> list[Played]:
        played, number = [], self._number
        for (cook, kept), world in zip(self._plays, (None, self._everything), strict=False):
            shot = self._shot(kept, self._seeds[0], world)
            shot.number, shot.is_first = number, number == 0
            shot.previous = self._lens(max(number - 1, 0), self._scene)
            shot.interval = bool(number) / self._run.streaming.fps
            played.append(Played.of(cook.recipe, shot))
        return played

    def _fingerprint(self, whole: Serving, played: list[Played]) -> str:
        hashes = [whole.fingerprint(), *(one.fingerprint() for one in played[:1])]
        return " ".join([*hashes, str(sum(self._kept.scene_bytes.values()))])


def _copy(serving: Serving) -> Buffer | None:
    """Of its ambient light, which a recipe may keep and fill again."""
    if ambient := serving.parts.get("ambient"):
        copy = ambient.blank()
        add_scaled(ambient, 1, copy)
        return copy
    return None
