"""Light that rays find at run time."""

from sandbox.frames.passes.traced.filling import RayCount
from sandbox.frames.passes.traced.heights import height_field
from sandbox.frames.passes.traced.light import traced_lamps, traced_light, traced_sun

__all__ = ["RayCount", "height_field", "traced_lamps", "traced_light", "traced_sun"]
