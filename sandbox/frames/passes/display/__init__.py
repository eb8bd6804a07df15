"""From radiance to the screen."""

from sandbox.frames.passes.display.antialiasing import fxaa, taa, upscale
from sandbox.frames.passes.display.colour import grading, tone_map
from sandbox.frames.passes.display.glare import bloom
from sandbox.frames.passes.display.metering import exposure, white_point

__all__ = ["bloom", "exposure", "fxaa", "grading", "taa", "tone_map", "upscale", "white_point"]
