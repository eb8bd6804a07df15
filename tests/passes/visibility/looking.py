"""A recipe's GBuffer, as images."""

from types import SimpleNamespace

import sandbox
from kernels.arrays import Array
from kernels.raster.gbuffer import CHANNEL_COUNT, CHANNELS, unpack_channels
from sandbox.frames import passes


def seen(scene, camera, size, keywords=lambda shot: {}, **settings):
    """`keywords` gives those of the `gbuffer` pass, which the result also holds."""
    result = SimpleNamespace()

    def recipe(shot):
        given, rows = keywords(shot), Array(size[0] * size[1], width=CHANNEL_COUNT)
        surfaces = passes.gbuffer(shot, **given)
        unpack_channels(surfaces, rows.length, rows)
        image = rows.read().reshape(size[1], size[0], -1)
        vars(result).update(given, **{name: image[..., columns] for name, columns in CHANNELS.items()})
        result.clusters = shot.kept.gbuffer(shot.scene).drawn_clusters()
        result.anchors = surfaces.anchors.read()[:, :3].reshape(size[1], size[0], 3) + shot.scene.origin
        return passes.Buffer.of_size(*size)

    sandbox.Renderer(scene, frame=recipe, size=size, spp=1, **settings).render(camera)
    return result
