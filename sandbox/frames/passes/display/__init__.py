"""From radiance to the screen."""

from sandbox.frames.passes.display.antialiasing import fxaa, taa, upscale
from sandbox.frames.passes.display.colour import grading, tone_map
from sandbox.frames.passes.display.distortion import (
    aberration,
    distort,
    drops,
    heat,
    lens_distortion,
    motion_blur,
)
from sandbox.frames.passes.display.glare import bloom, lens_dirt, lens_flare
from sandbox.frames.passes.display.metering import exposure, white_point
from sandbox.frames.passes.display.overlays import interface, outline

__all__ = [
    "aberration",
    "bloom",
    "distort",
    "drops",
    "exposure",
    "fxaa",
    "grading",
    "heat",
    "interface",
    "lens_dirt",
    "lens_distortion",
    "lens_flare",
    "motion_blur",
    "outline",
    "taa",
    "tone_map",
    "upscale",
    "white_point",
]
