"""Light that is baked or guessed in place of tracing."""

from sandbox.frames.passes.ambient.lighting import lightmap_light, probe_light
from sandbox.frames.passes.ambient.lightmap_baking import lightmaps
from sandbox.frames.passes.ambient.occlusion import hbao, ssao, traced_ao, vertex_ao
from sandbox.frames.passes.ambient.plain import flat_ambient
from sandbox.frames.passes.ambient.probe_baking import cube_maps, probes

__all__ = [
    "cube_maps",
    "flat_ambient",
    "hbao",
    "lightmap_light",
    "lightmaps",
    "probe_light",
    "probes",
    "ssao",
    "traced_ao",
    "vertex_ao",
]
