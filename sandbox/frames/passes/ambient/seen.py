"""What the ambient passes read of a GBuffer."""

from dataclasses import dataclass

import numpy as np

from kernels.ambient.drawn import Visible, pick_surfaces
from kernels.arrays import Array
from kernels.raster.gbuffer import GBuffer
from sandbox.frames.shot import Shot

_PICKS = 1024


@dataclass
class Sample:
    places: np.ndarray
    normals: np.ndarray


def sample_of(gbuffer: GBuffer) -> Sample:
    """Of the surfaces on the screen; it may be empty. Reading it stalls a GPU, so it is for first frames."""
    places, normals = Array(_PICKS, width=3), Array(_PICKS, width=3)
    pick_surfaces(gbuffer, _PICKS, places, normals)
    faces = normals.read()
    return Sample(places.read()[faces.any(axis=1)], faces[faces.any(axis=1)])


def visible_in(shot: Shot) -> Visible:
    """The triangles behind the last GBuffer."""
    drawing = shot.kept.gbuffer(shot.scene)
    return Visible(shot.scene.geometry, shot.scene.draw_list, drawing.visibility, shot.view)
