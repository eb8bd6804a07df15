"""What a render is asked for. The command line's options and defaults come from here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sandbox.errors import InputError
from sandbox.frames.names import FRAMES, GAMES, checked_frame
from sandbox.scene import checks
from sandbox.scene.lighting import MAX_LIGHT

CHANNELS = (
    *("direct", "indirect"),
    *("albedo", "specular", "normal", "emission", "motion"),
    *("roughness", "metallic", "occlusion", "subsurface", "mask", "depth"),
)
FLIGHT: dict[str, Any] = {"size": (640, 360), "spp": 2, "bounces": 2}  # a video's own defaults
STUDY: dict[str, Any] = {"size": (320, 180), "spp": 1, "bounces": 2}  # and a study's
STUDY_FRAMES, STUDY_SEEDS = 60, 8
LOD_FROM = 20_000_000
MAX_SIDE, MAX_PIXELS = 16_384, 7680 * 4320


@dataclass(frozen=True)
class Settings:
    size: tuple[int, int] = field(default=(960, 540), metadata={"help": "width and height in pixels"})
    spp: int = field(default=16, metadata={"help": "samples for each pixel"})
    bounces: int = field(default=3, metadata={"help": "bounces after the visible surface; 0 is direct light"})
    seed: int = field(default=0, metadata={"help": "of all random numbers"})
    frame: str | Callable[..., Any] = field(
        default="hybrid",
        metadata={"help": f"{', '.join(FRAMES + GAMES)}, a technique such as probes, or file.py:function"},
    )
    denoise: bool = field(default=True, metadata={"help": "filter the hybrid frame's noise"})
    resample: bool = field(default=False, metadata={"help": "ReSTIR: less noise indoors, for a slight bias"})
    ray_length: float | None = field(
        default=None, metadata={"help": "of GI rays; shadow rays go all the way"}
    )
    miss: tuple[float, float, float] | None = field(
        default=None,
        metadata={"help": "the radiance that a GI ray finds if it meets nothing; or else the sky"},
    )
    raster_error: float | None = field(
        default=None,
        metadata={
            "help": f"that the rasteriser's LOD may make; or else 0, and 1 above {LOD_FROM:,} triangles"
        },
    )
    exposure: float | None = field(
        default=None,
        metadata={"help": "in stops, 0 showing a radiance of 0.18 as middle grey; or else metered"},
    )
    time: float = field(default=0.0, metadata={"help": "of the scene's animation, at the first frame"})

    def __post_init__(self) -> None:
        checks.shaped(self.size, "the size", (2,))
        size = tuple(checks.whole(side, "each side of the size", 1, MAX_SIDE) for side in self.size)
        if size[0] * size[1] > MAX_PIXELS:
            raise InputError(f"the size {size[0]} x {size[1]} is over the limit of {MAX_PIXELS:,} pixels")
        vars(self).update(
            size=size,
            spp=checks.whole(self.spp, "spp", 1, 2**16),
            bounces=checks.whole(self.bounces, "bounces", 0, 2**20),
            time=checks.number(self.time, "time", 0, 1e9),
            seed=checks.whole(self.seed, "the seed", 0, 2**64 - 1),
            frame=checked_frame(self.frame),
        )
        for name, low in (("ray_length", 1e-9), ("raster_error", 0)):
            if vars(self)[name] is not None:
                vars(self)[name] = checks.number(vars(self)[name], name, low, 1e30)
        if self.miss is not None:
            miss = checks.shaped(self.miss, "miss", (3,))
            vars(self).update(miss=tuple(checks.number(value, "miss", 0, MAX_LIGHT) for value in miss))
        if self.exposure is not None:
            vars(self).update(exposure=checks.number(self.exposure, "the exposure", -60, 60))

    def raster_error_for(self, triangles: int) -> float:
        if self.raster_error is None:
            return float(triangles > LOD_FROM and self.frame != "reference")
        return self.raster_error
