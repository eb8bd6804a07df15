"""What the live view is asked for, beyond the renderer's settings. This file does not start Taichi."""

from typing import Any

from sandbox.frames import settings

# `spp` is where refining ends, and `fps` the rate that the resolution adapts for.
VIEW: dict[str, Any] = {"size": (800, 450), "spp": 256, "fps": 12.0}
PICTURE = "picture"
INSPECTED = ("traced", "difference", "blas", "lod", "boxes", "cost")  # the inspector's views
CHANNELS = (PICTURE, *settings.CHANNELS, *INSPECTED)
