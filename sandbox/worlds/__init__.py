"""Generated worlds to stream."""

from sandbox.worlds.generate import from_spec, open_world
from sandbox.worlds.scattering import scatter
from sandbox.worlds.showcases import Showcase, showcase
from sandbox.worlds.swarm import add_swarm
from sandbox.worlds.world import World

__all__ = ["Showcase", "World", "add_swarm", "from_spec", "open_world", "scatter", "showcase"]
