"""Kernels compiled for only what a scene uses."""

import numpy as np

from kernels.core import materials as table
from kernels.core.features import Features
from kernels.core.textures import NO_TEXTURE
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.shot import Shot


@frame_pass
def material_features(shot: Shot) -> Features:
    """Those that the scene uses. Given them, `gbuffer` runs a variant that has no code for the others.

    Each new set of features is compiled once.
    """
    scene = shot.scene
    if "material slots" not in scene.derived:
        slots = scene.materials.slots.read().reshape(-1, table.SLOTS)
        flags = int(np.bitwise_or.reduce(slots[:, table.FLAGS]))
        scene.derived["material slots"] = flags, (slots != NO_TEXTURE).any(axis=0).tolist()
    flags, maps = scene.derived["material slots"]
    uses = {
        Features.NORMALS: scene.geometry.has_normals,
        Features.COLOURS: scene.geometry.has_colours,
        Features.TEXTURES: any(maps[: table.OPACITY_MAP]),
        Features.NORMAL_MAPS: maps[table.NORMAL_MAP],
        Features.ALPHA_TESTS: flags & table.MASKED,
        Features.GLASS: flags & table.GLASS,
        Features.UNLIT: flags & table.UNLIT,
    }
    return Features(sum(feature.value for feature, used in uses.items() if used))
