"""An inspection's own defaults, which the command line shows without starting Taichi."""

from typing import Any

AUDIT: dict[str, Any] = {"size": (480, 270), "spp": 1, "bounces": 2}
FRAMES, VIEW_SIZE = 60, (960, 540)
UNUSED = ("frame", "denoise", "resample", "exposure")  # of the settings
