"""Shadows, mapped and traced."""

from sandbox.frames.passes.shadows.lamps import LampShadows, lamp_shadows
from sandbox.frames.passes.shadows.sun import Cascades, cascades, sun_shadow, variance_shadows

__all__ = ["Cascades", "LampShadows", "cascades", "lamp_shadows", "sun_shadow", "variance_shadows"]
