"""The figures of docs/passes/ambient.md: `python -m benchmarks.ambient_errors ASSETS [SCENE ...]`."""

import sys
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.workloads import load_view
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.film import mean_light
from kernels.lighting.tracer import Course
from kernels.raster.packing import GLASS, SURFACE
from sandbox import passes
from sandbox.frames.shot import Shot

SIZE, SAMPLES, AO_RAYS = (192, 108), 512, 256
SCENES = ("cornell", "courtyard", "staircase", "munich", "world")


def path_traced(shot: Shot, seed: int) -> np.ndarray:
    """The ambient light at the GBuffer's very points, from half of the samples."""
    film, surfaces, course = shot.kept.film, passes.gbuffer(shot), Course(left_out=(kinds.SUN, kinds.LAMP))
    film.is_guided = False
    for sample in range(SAMPLES // 2):
        shot.kept.tracer(
            shot.world, shot.lights, shot.view, surfaces, film, shot.settings.bounces, seed, sample, course
        )
    light = mean_light(film, SAMPLES // 2, (parts.FROM_LAMPS, parts.FROM_SKY, parts.BOUNCED))
    return passes.Buffer(*shot.size, light).read()


def report(scene: sandbox.Scene, camera: sandbox.Camera) -> dict[str, np.ndarray]:
    lights, shades, held = {}, {}, {}

    def recipe(shot: Shot) -> passes.Buffer:
        lights.update(first=path_traced(shot, 1), second=path_traced(shot, 2))
        surfaces, probes, maps = passes.gbuffer(shot), passes.probes(shot), passes.cube_maps(shot)
        ao = passes.hbao(shot, surfaces)
        made = {
            "flat, HBAO": passes.flat_ambient(shot, surfaces, ao),
            "probes": passes.probe_light(shot, surfaces, probes),
            "probes, cube maps, HBAO": passes.probe_light(shot, surfaces, probes, ao, maps),
            "lightmaps": passes.lightmap_light(shot, surfaces, passes.lightmaps(shot), probes, ao, maps),
        }
        lights.update({name: light.read() for name, light in made.items()})
        shades["truth"] = passes.traced_ao(shot, surfaces, rays=AO_RAYS, smooth=False).read()
        shades["none"] = np.ones_like(shades["truth"])
        for kind in ("ssao", "hbao", "vertex_ao", "traced_ao"):
            shades[kind] = getattr(passes, kind)(shot, surfaces).read()
        held.update(shot.kept.scene_bytes)
        return passes.combine(shot, surfaces)

    mask = sandbox.trace(scene, camera, frame=recipe, size=SIZE, spp=1).channel("mask").linear.astype(int)
    opaque = mask & (SURFACE | GLASS) == SURFACE
    first, second = lights.pop("first"), lights.pop("second")
    truth, open_share = ((first + second) / 2)[opaque], shades.pop("truth")[opaque]
    print(f"{scene.name}: noise {np.abs(first - second)[opaque].mean() / 2 / truth.mean():.0%}")
    for name, light in lights.items():
        errors = (light[opaque] - truth) / truth.mean()
        print(f"  {name}: {np.abs(errors).mean():.0%} ({errors.mean():+.0%})")
    print("  AO:", *(f"{name} {np.abs(ao[opaque] - open_share).mean():.3f}" for name, ao in shades.items()))
    print("  MB:", *(f"{name} {nbytes / 2**20:.1f}" for name, nbytes in held.items()), flush=True)
    return {"path traced": (first + second) / 2, **lights}


if __name__ == "__main__":
    for name in sys.argv[2:] or SCENES:
        report(*load_view(Path(sys.argv[1]), name, made_plain=False))
