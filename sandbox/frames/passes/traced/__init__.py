"""Light that rays find at run time."""

from sandbox.frames.passes.traced.filling import RayCount
from sandbox.frames.passes.traced.gloss import matte
from sandbox.frames.passes.traced.guiding import at_half_size, blur_within, edges
from sandbox.frames.passes.traced.heights import height_field
from sandbox.frames.passes.traced.light import traced_lamps, traced_light, traced_sun
from sandbox.frames.passes.traced.reflecting import screen_reflections, traced_reflections

__all__ = [
    "RayCount",
    "at_half_size",
    "blur_within",
    "edges",
    "height_field",
    "matte",
    "screen_reflections",
    "traced_lamps",
    "traced_light",
    "traced_reflections",
    "traced_sun",
]
