"""Far objects, drawn from pictures of them."""

from dataclasses import replace

from kernels.raster.impostors import TEXELS, WIDEST, Impostors
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks


@frame_pass
def impostors(shot: Shot, *, pixels: float = WIDEST, least_instances: int = 50) -> Impostors:
    """An atlas, baked once, from which `gbuffer` draws the instances that look at most `pixels` wide.

    It holds the meshes of 256 triangles or more that have `least_instances`, and neither glass nor a rig.
    """
    pixels = checks.number(pixels, "the impostors' pixels", 1, 8 * TEXELS)
    atlas = shot.scene.impostor_baker(checks.whole(least_instances, "least_instances", 1, 2**31))
    shot.count_bytes("impostors", atlas.nbytes)
    return replace(atlas, pixels=pixels)
