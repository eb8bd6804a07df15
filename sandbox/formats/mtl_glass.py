"""Decides which MTL materials let light through. Most exporters write Ni, Tf and illum 4 on opaque ones."""

from typing import Any

import numpy as np

from sandbox.formats.mtl_definition import Definition
from sandbox.scene.material import Material

_REFRACTING = (6, 7)  # illum models
_THIN = (4, 9)
_DARK = 0.1  # a Kd that leaves room for light to pass


def glass(definition: Definition, diffuse: np.ndarray) -> dict[str, Any]:
    """The arguments that make the material glass, or none."""
    illum = definition.number("illum")
    if not definition.from_blender and (illum not in _REFRACTING + _THIN or "map_d" in definition.statements):
        return {}
    tf = definition.colour("tf")
    tf = None if tf is None or not tf.any() else tf.clip(0, 1)
    ior = min(definition.number("ni") or 0, 10)
    if definition.from_blender:  # its Tf is the transmission weight, and its illum 6 and 9 only mean alpha
        return {} if tf is None else _arguments(tf.mean(), diffuse, ior, solid=True)
    dissolve, tr = definition.number("d"), definition.number("tr")
    stated = dissolve if dissolve is not None else None if tr is None else 1 - tr
    share = 1 - stated if stated is not None and 0 < stated < 1 else 0.0
    filtered = tf is not None and tf.min() < 1
    textured = "map_kd" in definition.statements

    if illum in _REFRACTING:
        opaque = textured or (stated == 1 and diffuse.max() > _DARK)
        if not (share or filtered or (ior > 1 and not opaque)):
            return {}
        share = share or 1.0
    elif textured or not (share or (filtered and stated is None)):
        return {}

    if share:
        # Tf is the colour that passes. Where it is dark, or equals d, it is the opacity over again.
        tinted = tf is not None and tf.max() > 0.5 and not np.allclose(tf, 1 - share, atol=0.01)
        passing = share * (tf if tf is not None and tinted else np.ones(3))
    else:  # Maya writes no d, and the opacity as Tf
        passing = 1 - np.asarray(tf)
        share = passing.max()
    arguments = _arguments(share, (1 - share) * diffuse + passing, ior, solid=illum in _REFRACTING)
    return arguments | {"opacity": 1.0}


def _arguments(share: float, colour: np.ndarray, ior: float, solid: bool) -> dict[str, Any]:
    """An Ni of 1 is a default that nobody chose."""
    ior = ior if ior > 1 else Material.ior
    return {
        "transmission": share,
        "diffuse": tuple(colour.clip(0, 1)),
        "specular": (((ior - 1) / (ior + 1)) ** 2,) * 3,
        "ior": ior,
        "solid": solid,
    }
