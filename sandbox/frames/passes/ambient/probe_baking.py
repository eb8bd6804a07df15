"""Irradiance probes and cube maps, which place and bake themselves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from kernels.ambient import cube_maps as maps
from kernels.ambient.cube_maps import CubeMaps
from kernels.ambient.gather import add_harmonics, add_means, add_to_maps, sites_at
from kernels.ambient.probes import Probes
from kernels.ambient.sphere import TERMS
from kernels.ambient.survey import look_around
from kernels.arrays import Array
from sandbox.errors import InputError
from sandbox.frames.passes.ambient.baking import Arrays, Bakery
from sandbox.frames.passes.ambient.nest import Layout, Nest, neighbours
from sandbox.frames.passes.ambient.showing import contact_sheet
from sandbox.frames.passes.ambient.smoothing import smoothed
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_PROBES = Layout("probes", cells=14, ratio=2, brick=4, window=(5, 4, 5), fade=1.5, per_room=0.25, at_once=8)
_MAPS = Layout("cube maps", cells=2, ratio=4, brick=1, window=(4, 4, 4), fade=0.3, per_room=2, at_once=16)
_SKY_AT = 1000  # spacings from a cube map
_PATHS = 3_000_000  # that the first view's probes share by default


class BakedProbes(Probes):
    def pictures(self) -> dict[str, np.ndarray]:
        """A pixel for each probe of the finest grid, with its layers side by side from the lowest up."""
        x, y, z = self.lattice.rows.read()[1, :3].astype(int)
        means = self.light.read()[::TERMS][: x * y * z].reshape(x, y, z, 3)
        return {"mean radiance": contact_sheet(means.transpose(1, 2, 0, 3))}


class BakedMaps(CubeMaps):
    def pictures(self) -> dict[str, np.ndarray]:
        means = self.sites.light.read()[::TERMS, None]
        texels = self.texels.read().reshape(len(means), -1, 4)[..., :3] * means
        sharp, side = texels[:, maps.BLURRED_TEXELS :], maps.BLURRED_SIDES[-1]
        blurred = texels[:, maps.BLURRED_TEXELS - side * side : maps.BLURRED_TEXELS]
        return {
            "sharp": contact_sheet(sharp.reshape(-1, self.side, self.side, 3)),
            "roughness 0.25": contact_sheet(blurred.reshape(-1, side, side, 3)),
        }


@frame_pass
def probes(shot: Shot, *, spacing: float | None = None, paths: int | None = None) -> Probes:
    """Irradiance probes for `probe_light`: all over the scene, closest near the eye, good for this frame.

    They hold the light of the sky, of emitters and of the frame's bounces, among all that does not move.
    By default their `spacing` near the eye suits its surroundings, and each takes 144 to 1,024 `paths`.
    """
    paths = None if paths is None else checks.whole(paths, "a probe's paths", 16, 2**20)
    held = _held(shot, _PROBES, spacing, paths)
    held.paths = held.paths or paths or min(max(_PATHS // held.nest.sites, 144), 1024)
    rounds = -(-held.paths // 1024)
    side = math.isqrt(held.paths // rounds)
    _follow(
        shot, held, _PROBES, f"{side} {rounds}", partial(_bake_probes, shot, side, rounds), _smooth_probes
    )
    return BakedProbes(held.nest.lattice, *held.nest.arrays)


@frame_pass
def cube_maps(shot: Shot, *, spacing: float | None = None, size: int = 64, samples: int = 4) -> CubeMaps:
    """Reflections of the scene, prefiltered for each roughness, and placed as `probes` are but further apart.

    Each is an octahedral square of `size` texels, 32 to 256, with so many `samples` in each.
    """
    samples = checks.whole(samples, "a cube map's samples", 1, 2**16)
    if checks.whole(size, "a cube map's size", 32, 256) % maps.SOURCE_SIDE:
        raise InputError(f"a cube map's size must be a multiple of {maps.SOURCE_SIDE}, not {size}")
    held = _held(shot, _MAPS, spacing, size, samples)
    _follow(shot, held, _MAPS, f"{size} {samples}", partial(_bake_maps, shot, size, samples))
    light, texels = held.nest.arrays
    return BakedMaps(Probes(held.nest.lattice, light), size, texels)


@dataclass
class _Held:
    nest: Nest
    bakery: Bakery
    light_key: str
    paths: int = 0


def _held(shot: Shot, layout: Layout, spacing: float | None, *settings: int | None) -> _Held:
    if spacing is not None:
        spacing = checks.number(spacing, f"the spacing of {layout.what}", 1e-9)
    bakery, slot = Bakery.of(shot), shot.keep((layout.what, spacing, settings), list[_Held])
    if not slot or slot[0].bakery is not bakery or slot[0].light_key != bakery.light_key(shot):
        slot[:] = [_Held(Nest(bakery, layout, spacing), bakery, bakery.light_key(shot))]
        slot[0].nest.refine(shot.lens.eye)
    return slot[0]


def _follow(shot: Shot, held: _Held, layout: Layout, settings: str, *steps: Callable[..., Arrays]) -> None:
    held.nest.follow(shot.lens.eye, f"{held.light_key} {settings}", *steps)
    shot.count_bytes(layout.what, held.nest.nbytes)


def _bake_probes(
    shot: Shot, side: int, rounds: int, places: np.ndarray, seeds: np.ndarray, _: float
) -> Arrays:
    aimed, light, means = side * side // 4, Array(len(places) * TERMS, width=3), Array(len(places), width=4)
    for batch in Bakery.of(shot).gather(
        shot, sites_at(places, seeds, 0 * places, side, aimed, aimed), rounds
    ):
        add_harmonics(batch, 1 / rounds, light)
        add_means(batch, 1 / (4 * np.pi * rounds), means)
    return light.read().reshape(-1, TERMS, 3), means.read()[:, 3]


def _smooth_probes(counts: np.ndarray, tables: Arrays) -> Arrays:
    places, distances, light, variances = tables
    pairs = neighbours(counts, places[:, 0], distances)
    return places, distances, smoothed(light.reshape(len(light), -1), variances, pairs).reshape(light.shape)


def _bake_maps(
    shot: Shot, side: int, rounds: int, places: np.ndarray, seeds: np.ndarray, spacing: float
) -> Arrays:
    bakery, count = Bakery.of(shot), len(places)
    light, sums = Array(count * TERMS, width=3), Array(count * side * side, width=4)
    for batch in bakery.gather(shot, sites_at(places, seeds, 0 * places, side, 128, 1), rounds):
        add_harmonics(batch, 1 / rounds, light)
        add_to_maps(batch, sums)
    levels, source = Array(count * maps.BLURRED_TEXELS, width=4), Array(count * maps.SOURCE_SIDE**2, width=4)
    maps.prefilter(sums, side, count, Array(maps.BLURRED_TEXELS * maps.SOURCE_SIDE**2), source, levels)
    harmonics, sharp = light.read().reshape(-1, TERMS, 3), sums.read().reshape(count, -1, 4)
    sharp /= sharp[..., 3:]
    sharp[..., 3] = np.abs(look_around(bakery.world, places, _SKY_AT * spacing, side)[0]) / spacing
    _despeckle(sharp.reshape(count, side, side, 4))
    sharp[..., 3] = 1 / np.maximum(sharp[..., 3], 0.05)
    texels = np.concatenate([levels.read().reshape(count, -1, 4), sharp], axis=1)
    blocks = [sharp[..., 3].reshape(count, n, side // n, n, side // n) for n in maps.BLURRED_SIDES]
    texels[:, : maps.BLURRED_TEXELS, 3] = np.hstack([b.mean(axis=(2, 4)).reshape(count, -1) for b in blocks])
    texels[..., :3] /= np.maximum(harmonics[:, :1], 1e-30)
    return harmonics, texels.clip(0, maps.MOST).astype(np.float16)


def _despeckle(texels: np.ndarray) -> None:
    """A lone bright texel is noise, unless it is in the sky. The blurred levels keep its light."""
    colours, around = texels[..., :3], np.ones((1, 3, 3, 1), bool)
    limits = 1.5 * ndimage.rank_filter(colours, -3, footprint=around)
    np.minimum(colours, limits, out=colours, where=texels[..., 3:] < 0.99 * _SKY_AT)
