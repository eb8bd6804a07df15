"""The cheapest ambient light: the same everywhere."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from kernels.ambient.gather import add_means, sites_at
from kernels.ambient.sky import light_from_sky, project_sky, sky_means
from kernels.ambient.sphere import TERMS
from kernels.arrays import Array
from kernels.core.brdf import albedo_table
from kernels.core.buffers import Buffer
from kernels.lighting.lights import Sky
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.ambient.baking import Arrays, Bakery
from sandbox.frames.passes.ambient.lighting import checked_occlusion
from sandbox.frames.passes.ambient.seen import Sample, sample_of
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.shot import Shot
from sandbox.scene import checks, store
from sandbox.scene.lighting import MAX_LIGHT, triple

_WHITE = (1.0, 1.0, 1.0)


@frame_pass
def flat_ambient(
    shot: Shot, gbuffer: GBuffer, occlusion: Buffer | None = None, *, light: ArrayLike | str = "fitted"
) -> Buffer:
    """The same ambient light everywhere, dimmed by an AO pass's `occlusion` and by the material's own.

    The `light` is a radiance, or the "sky" as if nothing hid it. "fitted" is the sky, or a flat light if
    there is none, tinted as an artist would: to give what the path tracer gives to the first view's surfaces.
    """
    result = Buffer.of_size(*size_of(gbuffer))
    occlusion = checked_occlusion(occlusion, size_of(gbuffer))
    flat = shot.keep("flat sky", lambda: _Dome(replace(shot.lights.sky, width=0, **_FLAT)))
    if not isinstance(light, str):
        colour = np.broadcast_to(checks.shaped(light, "the ambient light", (), (3,)), 3)
        dome, tint = flat, triple(colour.tolist(), "the ambient light", 0, MAX_LIGHT)
    elif light in ("sky", "fitted"):
        domes = shot.keep("sky", list[_Dome])
        if not domes or domes[0].sky is not shot.lights.sky:
            domes[:] = [_Dome(shot.lights.sky)]
        dome, tint = domes[0], _WHITE
        if light == "fitted":
            dome.fit = dome.fit or _fit(shot, sample_of(gbuffer), dome)
            is_flat, tint = dome.fit or (False, _WHITE)
            dome = flat if is_flat else dome
    else:
        raise InputError(f'the ambient light must be a radiance, "sky" or "fitted", not {light!r}')
    light_from_sky(gbuffer, shot.view, albedo_table(), dome.sky, dome.harmonics, tint, occlusion, result)
    return result


_FLAT: dict = dict.fromkeys(("zenith", "horizon", "ground"), _WHITE)
_Fit = tuple[bool, tuple[float, ...]]  # whether it is flat, and its tint


class _Dome:
    def __init__(self, sky: Sky) -> None:
        self.sky, self.harmonics = sky, Array(TERMS, width=3)
        self.fit: _Fit | None = None
        rows = max(sky.height, 128)
        project_sky(sky, rows, Array(rows * TERMS, width=3), self.harmonics)

    def mean_on(self, normals: np.ndarray) -> np.ndarray:
        means = Array(len(normals), width=3)
        sky_means(self.harmonics, Array.of(normals), len(normals), means)
        return means.read().mean(axis=0, dtype=float)


def _fit(shot: Shot, sample: Sample, sky: _Dome) -> _Fit | None:
    if not len(sample.places):
        return None
    bakery, count = Bakery.of(shot), len(sample.places)

    def gather() -> Arrays:
        means = Array(count, width=4)
        for batch in bakery.gather(
            shot, sites_at(sample.places, np.arange(count), sample.normals, 8, 16, 16), 1
        ):
            add_means(batch, 1, means)
        return (means.read()[:, :3].mean(axis=0, dtype=float),)

    name = store.hashed(f"ambient {bakery.light_key(shot)}", [sample.places, sample.normals])
    wanted, given = bakery.cached(name, gather)[0], sky.mean_on(sample.normals)
    is_flat = not (given > 0.25 * wanted).all()  # the sky is then not what lights the view
    return is_flat, tuple((wanted if is_flat else wanted / given).tolist())
