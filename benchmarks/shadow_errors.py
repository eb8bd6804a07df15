"""The figures of docs/passes/shadows.md: `python -m benchmarks.shadow_errors`."""

import numpy as np

import sandbox
from sandbox import passes
from sandbox.frames.auto_view import choose_camera
from sandbox.frames.shot import Shot

SIZE = (960, 540)


def sun_errors(scene: sandbox.Scene) -> dict[str, float]:
    """The mean absolute difference from traced shadows, over the surfaces that face the sun."""
    errors = {}

    def recipe(shot: Shot) -> passes.Buffer:
        surfaces, cascades = passes.gbuffer(shot), passes.cascades(shot)
        mapped, truth = passes.sun_shadow(shot, surfaces, cascades), passes.traced_sun_shadow(shot, surfaces)
        shadows = {
            "cascades": mapped,
            "with contact": passes.contact_shadows(shot, surfaces, mapped),
            "variance": passes.sun_shadow(shot, surfaces, passes.variance_shadows(shot, cascades)),
        }
        light = passes.sunlight(shot, surfaces)
        facing = light.read().any(axis=2)
        errors.update(
            {name: np.abs(one.read() - truth.read())[facing].mean() for name, one in shadows.items()}
        )
        return light

    camera = scene.cameras[0] if scene.cameras else choose_camera(scene, SIZE[0] / SIZE[1], None)[0]
    sandbox.Renderer(scene, frame=recipe, size=SIZE, spp=1).render(camera)
    return errors


if __name__ == "__main__":
    for scene in (
        sandbox.load("data/courtyard.glb"),
        *(sandbox.worlds.open_world(size=n) for n in (250, 2000)),
    ):
        print(scene.name, *(f"{name} {error:.3f}" for name, error in sun_errors(scene).items()), sep=", ")
