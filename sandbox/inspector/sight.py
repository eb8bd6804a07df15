"""What a camera sees of a streamer's scene, pixel by pixel: by rays, and by the rasteriser."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays
from kernels.bvh.traverse import count_work, trace_closest
from kernels.inspect.naming import Names
from kernels.inspect.sight import Seen, aim_at_pixels, see_gbuffer, see_hits
from sandbox.device.scene import DeviceScene
from sandbox.device.view import Lens
from sandbox.frames.settings import Settings
from sandbox.frames.shot import Passes
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer


@dataclass
class Surfaces:
    """Each is (height, width), or has three more."""

    piece: np.ndarray  # -1 where there is none
    shape: np.ndarray
    is_back: np.ndarray  # of a one-sided surface
    colour: np.ndarray
    depth: np.ndarray  # inf where there is nothing
    face: np.ndarray


def names_of(scene: DeviceScene) -> Names:
    shapes = scene.shapes
    return Names(
        len(shapes.meshes), *(Array.of(x, np.int32) for x in (shapes.first_triangles, shapes.owners))
    )


def lens_for(streamer: Streamer, camera: Camera, settings: Settings) -> Lens:
    """With the levels that the rasteriser is to draw."""
    if error := settings.raster_error_for(streamer.catalog.pieces.scene.triangle_count):
        streamer.scene.add_levels()
    return Lens(camera, settings.size, streamer.scene, error)


class Sight:
    """Good until the streamer's next step. Each part is made at its first use."""

    def __init__(self, streamer: Streamer, camera: Camera, settings: Settings) -> None:
        self.streamer, self.camera, self.settings = streamer, camera, settings
        self.lens = lens_for(streamer, camera, settings)
        self._pixels, self._shape = settings.size[0] * settings.size[1], settings.size[::-1]

    @cached_property
    def _rays(self) -> Rays:
        rays = Rays.of_size(self._pixels)
        aim_at_pixels(self.lens.view(), rays)
        return rays

    @cached_property
    def traced(self) -> Surfaces:
        """As GI rays meet it: from both sides."""
        world, hits, seen = (
            self.streamer.residents.world,
            Hits.of_size(self._pixels),
            Seen.of_size(self._pixels),
        )
        trace_closest(world, self._rays, self._pixels, False, hits)
        see_hits(world.geometry, world.materials, names_of(self.streamer.scene), self.lens.view(), hits, seen)
        return self._read(seen)

    @cached_property
    def drawn(self) -> Surfaces:
        seen, draw = Seen.of_size(self._pixels), Passes(self.settings.size, 1).gbuffer(self.streamer.scene)
        see_gbuffer(draw(self.lens.view(), self.lens.projection(), 0), self._pixels, seen)
        return self._read(seen)

    @cached_property
    def work(self) -> np.ndarray:
        """The nodes that each pixel's ray visits, and the triangles that it tests."""
        work = Array(self._pixels, np.int32, 2)
        count_work(self.streamer.residents.world, self._rays, self._pixels, work)
        return work.read().reshape(*self._shape, 2)

    def _read(self, seen: Seen) -> Surfaces:
        ids, colours, faces = (array.read().reshape(*self._shape, -1) for array in vars(seen).values())
        depth = np.where(ids[..., 0] < 0, np.float32(np.inf), colours[..., 3])
        return Surfaces(ids[..., 0], ids[..., 1], ids[..., 2] > 0, colours[..., :3], depth, faces)

    def project(self, points: np.ndarray) -> np.ndarray:
        """From the file's coordinates to a pixel's x and y, each times the depth; and the depth."""
        to = self.lens.projection()
        return (points - np.array(self.camera.eye)) @ np.array([to.to_x, to.to_y, to.forward]).T
