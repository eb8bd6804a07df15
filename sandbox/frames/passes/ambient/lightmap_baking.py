"""Lightmaps, which choose their surfaces, unwrap them and bake themselves."""

from dataclasses import astuple, dataclass

import numpy as np

from kernels.ambient.cube_maps import MOST
from kernels.ambient.lightmaps import Lightmaps
from kernels.arrays import Array
from kernels.runtime import FAR
from sandbox.frames.passes.ambient.baking import Arrays, Bakery
from sandbox.frames.passes.ambient.charts import lay_out, unwrap
from sandbox.frames.passes.ambient.mappable import Candidates, Patch
from sandbox.frames.passes.ambient.nest import room_around
from sandbox.frames.passes.ambient.showing import shown
from sandbox.frames.passes.ambient.texels import Texels, atlas_of
from sandbox.frames.passes.base import frame_pass
from sandbox.frames.shot import Shot
from sandbox.scene import checks, store
from sandbox.streaming.raycaster import RayCaster

_COARSEST, _WANTED = 1 / 10, 1 / 24  # texels' widths, over the distance of the eye's surroundings
_MOST_WASTE = 6  # the atlas's texels for each that is baked


class BakedLightmaps(Lightmaps):
    def pictures(self) -> dict[str, np.ndarray]:
        return {"atlas": shown(self.light.read()[:, :3].astype(np.float32)).reshape(-1, self.atlas.width, 3)}

    @property
    def nbytes(self) -> int:
        parts = (*vars(self).values(), *vars(self.atlas).values())
        return sum(part.nbytes for part in parts if isinstance(part, Array))


@dataclass
class _Held:
    maps: BakedLightmaps
    bakery: Bakery
    light_key: str
    eye: np.ndarray


@frame_pass
def lightmaps(
    shot: Shot, *, texels: int = 100_000, paths: int | None = None, spacing: float | None = None
) -> Lightmaps:
    """The ambient light on large, fixed, opaque surfaces, in one atlas, for `lightmap_light`.

    It has about so many `texels`, each from so many `paths`: by default 36, and more if those are noisy.
    If over the whole scene they would be further apart than `spacing`, which by default suits the eye's
    surroundings, they cover only a ball around the eye.
    """
    texels = checks.whole(texels, "the lightmaps' texels", 16, 2**24)
    paths = None if paths is None else checks.whole(paths, "a texel's paths", 4, 2**20)
    spacing = None if spacing is None else checks.number(spacing, "the spacing of texels", 1e-9, 1e12)
    bakery, eye = Bakery.of(shot), shot.lens.eye
    slot = shot.keep(("lightmaps", texels, paths, spacing), list[_Held])
    if (
        not slot
        or (slot[0].bakery, slot[0].light_key) != (bakery, bakery.light_key(shot))
        or np.linalg.norm(eye - slot[0].eye) > 0.5 * slot[0].maps.radius
    ):
        slot[:] = [_Held(_fetch(shot, bakery, texels, paths, spacing), bakery, bakery.light_key(shot), eye)]
    shot.count_bytes("lightmaps", slot[0].maps.nbytes)
    return slot[0].maps


def _fetch(
    shot: Shot, bakery: Bakery, texels: int, paths: int | None, spacing: float | None
) -> BakedLightmaps:
    candidates, shapes = Candidates(shot), shot.scene.shapes
    texel, centre, radius = max(np.sqrt(candidates.areas.sum() / texels), 1e-30), np.zeros(3), FAR
    if texel > (spacing or _COARSEST * (room := room_around(bakery, shot.lens.eye))):
        texel = spacing or 2 ** (round(2 * np.log2(_WANTED * room)) / 2)
        radius = texel * np.sqrt(texels / np.pi)
        centre = np.round(shot.lens.eye / (16 * texel)) * 16 * texel  # so that views nearby share the bake
        centre = shot.lens.eye if 100 * texel > radius else centre
    layout = [candidates.instances, shapes.of_instance, shapes.triangle_counts[: len(shapes.chains)], centre]
    name = store.hashed(f"charts {texel!r} {radius!r} {texels}", layout)

    def chart() -> Arrays:
        patch = candidates.within(centre, radius, texel, texels)
        return (
            *(unwrap(patch) if len(patch.corners) else (np.empty(0, int), np.empty((0, 3, 2)))),
            *astuple(patch),
        )

    def bake() -> Arrays:
        charts, uvs, *columns = bakery.cached(name, chart)
        patch = Patch(*columns)
        runs = np.searchsorted(patch.instances, np.arange(len(shapes.present) + 1))
        return (
            runs,
            patch.triangles,
            charts,
            patch.radius,
            *_bake(shot, patch, charts, uvs, centre, texel, texels, paths),
        )

    baked = bakery.cached(f"lightmaps {name} {bakery.light_key(shot)} {paths}", bake)
    runs, triangles, charts, reach, uvs, rectangles, light, unit, reaches = baked
    return BakedLightmaps(
        atlas_of(light.shape[1], uvs, charts, rectangles),
        len(runs) - 1,
        Array.of(runs, np.int32),
        Array.of(triangles, np.int32),
        Array.of(light.reshape(-1, 4), np.float16),
        float(unit),
        Array.of(reaches, np.int32),
        centre.tolist(),
        float(reach),
    )


def _bake(
    shot: Shot,
    patch: Patch,
    charts: np.ndarray,
    uvs: np.ndarray,
    centre: np.ndarray,
    texel: float,
    texels: int,
    paths: int | None,
) -> Arrays:
    if not len(charts):
        return uvs, np.zeros((0, 4), int), np.zeros((1, 1, 4)), np.ones(()), np.zeros(1, int)
    # A chart's back gets texels only if a rough bake finds light there: most backs are inside something.
    sides = np.column_stack([np.zeros(charts.max() + 1, bool), np.bincount(charts, patch.two_sided) > 0])
    rough = Texels(patch, charts, lay_out(patch, charts, uvs, centre, sides, 6 * texel), centre)
    sides = np.bincount(rough.sides, rough.light(shot, 16)[:, :3].sum(axis=1), sides.size).reshape(-1, 2) > 0
    sides[:, 0] = True
    while True:
        layout = lay_out(patch, charts, uvs, centre, sides, texel)
        if layout.width * layout.height <= _MOST_WASTE * (texels + sides.sum()):
            sites = Texels(patch, charts, layout, centre)
            if len(sites.numbers) <= 1.25 * texels + sides.sum():
                break
        texel *= 1.15
    bakery, count = Bakery.of(shot), layout.width * layout.height
    light, reaches, unit = np.zeros((count, 4), np.float16), np.zeros(count, np.int32), 1.0
    if len(sites.numbers):
        caster = RayCaster.over(bakery.device, bakery.world)
        needed = sites.paths_needed(shot)
        colours = sites.smooth(caster, bakery.origin, sites.light(shot, paths or needed), needed)
        unit = max(float(colours.max()) / MOST, 1e-30)
        light[sites.numbers, :3], light[sites.numbers, 3] = (
            colours / unit,
            colours.any(axis=1),
        )  # black is buried
        reaches[sites.numbers] = sites.reaches(caster, bakery.origin)
    rows = light.reshape(layout.height, layout.width, 4)
    return layout.uvs.astype(np.float32), layout.rectangles, rows, np.array(unit), reaches
