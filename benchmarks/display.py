"""`python -m benchmarks.display`: two whole display chains, on one lit frame of the courtyard."""

import time
from pathlib import Path

import numpy as np

import sandbox
from benchmarks.timing import wait_for_device
from kernels import runtime
from sandbox import passes


def metro(shot, light, surfaces):
    exposure = passes.exposure(shot)
    light = passes.taa(shot, light, surfaces)
    picture = passes.tone_map(shot, light, exposure)
    picture = passes.bloom(shot, light, passes.lens_flare(shot, surfaces), over=picture, exposure=exposure)
    return light, passes.interface(
        shot, passes.distort(shot, picture, passes.drops(shot)), f"frame {shot.number}"
    )


def re2(shot, light, surfaces):
    white = passes.white_point(shot)
    light = passes.taa(shot, light, surfaces)
    picture = passes.tone_map(shot, passes.bloom(shot, passes.motion_blur(shot, light, surfaces)), white)
    return light, passes.aberration(shot, passes.lens_distortion(shot, picture))


def time_chain(chain, size, frames=40):
    """Median seconds to the last launch, and to the end. The camera moves, with the sun in view."""
    scene, times = sandbox.load(Path(__file__).parents[1] / "data/courtyard.glb"), []
    start = scene.cameras[0]
    right, up, forward = start.axes()
    lighting = sandbox.Lighting(sun=tuple(forward + 0.27 * right + 0.41 * up))
    lit = passes.Buffer.of(sandbox.Renderer(scene, lighting, size=size, spp=1).render(start).linear)

    def recipe(shot):
        surfaces = passes.gbuffer(shot, jitter=True)
        light = passes.combine(shot, surfaces, ambient=lit)
        wait_for_device()
        began = time.perf_counter()
        result = chain(shot, light, surfaces)
        launched = time.perf_counter()
        wait_for_device()
        times.append((launched - began, time.perf_counter() - began))
        return result

    renderer = sandbox.Renderer(scene, lighting, frame=recipe, size=size, spp=1, policy="all")
    for frame in range(frames):
        shift = 0.02 * frame * right
        renderer.render(sandbox.Camera(start.eye + shift, start.target + shift, start.fov))
    return np.median(times[3:], axis=0)


if __name__ == "__main__":
    device = runtime.start()
    size = device.pick(cpu=(800, 450), gpu=(1920, 1080))
    print(f"On {device}, at {size[0]} x {size[1]}\n\n| chain | host, ms | whole, ms |\n| --- | --- | --- |")
    for chain in (metro, re2):
        print(f"| {chain.__name__} |", *(f"{1e3 * seconds:.2f} |" for seconds in time_chain(chain, size)))
