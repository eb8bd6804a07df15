"""What is drawn, and what need not be."""

from sandbox.frames.passes.visibility.depths import depth_pyramid
from sandbox.frames.passes.visibility.far_objects import impostors
from sandbox.frames.passes.visibility.ground import terrain
from sandbox.frames.passes.visibility.surfaces import gbuffer
from sandbox.frames.passes.visibility.variants import material_features

__all__ = ["depth_pyramid", "gbuffer", "impostors", "material_features", "terrain"]
