"""What is drawn, and what need not be."""

from sandbox.frames.passes.visibility.far_objects import impostors
from sandbox.frames.passes.visibility.ground import terrain
from sandbox.frames.passes.visibility.surfaces import gbuffer

__all__ = ["gbuffer", "impostors", "terrain"]
