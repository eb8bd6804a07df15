"""Generated worlds to stream."""

from sandbox.worlds.generate import from_spec, open_world
from sandbox.worlds.scattering import scatter
from sandbox.worlds.world import World

__all__ = ["World", "from_spec", "open_world", "scatter"]
