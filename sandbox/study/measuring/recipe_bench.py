"""One frame on the device, in a study of recipes: the path tracer's light, and each recipe's beside it."""

import hashlib
from dataclasses import replace

from kernels.core.buffers import Buffer
from kernels.metrics.parts import PartsMeter
from kernels.raster.gbuffer import GBuffer
from sandbox.frames import passes
from sandbox.frames.shot import Passes, Shot
from sandbox.study.measuring.bench import Bench


class RecipeBench(Bench):
    _Meter = PartsMeter
    meter: PartsMeter

    def new_passes(self, history: int = 1) -> Passes:
        """With state of their own, but the one tracer and film, which hold nothing between calls."""
        kept = Passes(self._size, history)
        kept.tracer, kept.film = self._passes.tracer, self._passes.film
        return kept

    def trace_reference(self, shot: Shot, gbuffer: GBuffer, seeds: list[int]) -> None:
        """From a recipe's own GBuffer, unless the last one's was the same. `shot` has all resident."""
        surfaces = hashlib.sha256(gbuffer.words.read().tobytes() + gbuffer.anchors.read().tobytes()).digest()
        self._gbuffer, shown = gbuffer, (shot.scene, shot.settings, seeds, surfaces)
        if self._shown == shown:
            return
        self._shown, undenoised = None, replace(shot.settings, denoise=False)
        for number, seed in enumerate(seeds):
            own = replace(shot, seed=seed, settings=undenoised, kept=self._passes)
            self.meter.take("reference", number, gbuffer, _traced(own, gbuffer))
        self.light = self.meter.finish_reference(shot.world, shot.lights, shot.view, gbuffer)
        self._expose(shot.settings)
        self._shown = shown


def _traced(shot: Shot, gbuffer: GBuffer) -> dict[str, Buffer]:
    kinds = {"sun": passes.traced_sun, "lamps": passes.traced_lamps}
    return {name: one(shot, gbuffer) for name, one in kinds.items()} | {
        "ambient": passes.traced_light(shot, gbuffer)
    }
