"""Light that is baked or guessed in place of tracing."""

from sandbox.frames.passes.ambient.lighting import probe_light
from sandbox.frames.passes.ambient.probe_baking import cube_maps, probes

__all__ = ["cube_maps", "probe_light", "probes"]
