"""Direct light."""

from sandbox.frames.passes.lights.direct import lamplight, sunlight
from sandbox.frames.passes.lights.skin import subsurface
from sandbox.frames.passes.lights.table import LightTable, light_table
from sandbox.frames.passes.lights.vertices import vertex_lamplight

__all__ = ["LightTable", "lamplight", "light_table", "subsurface", "sunlight", "vertex_lamplight"]
