"""Shadows, mapped and traced."""

from sandbox.frames.passes.shadows.contact import contact_shadows
from sandbox.frames.passes.shadows.lamps import LampShadows, lamp_shadows
from sandbox.frames.passes.shadows.sun import Cascades, cascades, sun_shadow, variance_shadows
from sandbox.frames.passes.shadows.traced import traced_sun_shadow

__all__ = [
    "Cascades",
    "LampShadows",
    "cascades",
    "contact_shadows",
    "lamp_shadows",
    "sun_shadow",
    "traced_sun_shadow",
    "variance_shadows",
]
