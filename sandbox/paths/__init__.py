"""Camera paths: through waypoints, from files, in set patterns, or found in the scene."""

from sandbox.paths.files import read
from sandbox.paths.path import Path
from sandbox.paths.patterns import orbit, pacing, spin, teleport
from sandbox.paths.polyline import waypoints
from sandbox.paths.scenes import from_spec, walk

__all__ = ["Path", "from_spec", "orbit", "pacing", "read", "spin", "teleport", "walk", "waypoints"]
