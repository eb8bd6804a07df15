"""Lighting for a caller who named none, chosen from small trial pictures."""

from dataclasses import replace

import numpy as np

from sandbox.device.scene import on_device
from sandbox.frames.renderer import Renderer
from sandbox.frames.settings import Settings
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lamp, Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.raycaster import RayCaster

_TRIAL_PIXELS = 1500


def choose_lighting(scene: Scene, camera: Camera, settings: Settings) -> tuple[Lighting, list[str]]:
    """Daylight; or only the scene's emitters if they light the view well; or an added lamp if nothing does."""
    shrink = min(1.0, np.sqrt(_TRIAL_PIXELS / np.prod(settings.size)))
    size = tuple(max(1, round(side * shrink)) for side in settings.size)
    trial = Renderer(scene, size=size, spp=8, bounces=3, denoise=False, history=1)

    def reflected(lighting: Lighting) -> np.ndarray:
        """What each pixel that shows a surface reflects; an emitter counts as lit."""
        trial.lighting = lighting
        picture = trial.render(camera)
        return picture.linear.sum(axis=2)[picture.channel("mask").linear > 0]

    daylight, own = Lighting(), Lighting(sun_irradiance=0, sky=(0, 0, 0))
    by_day = reflected(daylight)
    if len(by_day) == 0:
        return daylight, ["The camera sees none of the scene."]
    if on_device(scene, camera.eye).emitters.count:
        alone = reflected(own)
        if (alone > 0).mean() > 0.8 and 0.15 < np.median(alone) / max(np.median(by_day), 1e-30):
            return own, ["The scene's own emitters light this view, so the sun and sky are off."]
    if (by_day > 0).mean() > 0.05 or not trial.render(camera).channel("albedo").linear.any():
        return daylight, []
    lamp = _lamp_for(scene, camera)
    place = " ".join(f"{x:.6g}" for x in lamp.position)
    return replace(daylight, lamp=lamp), [f"No light reaches this view, so a lamp was added at {place}."]


def _lamp_for(scene: Scene, camera: Camera) -> Lamp:
    """Some way ahead of the camera and above it, in space that the camera can see."""
    caster, (right, up, forward) = RayCaster(scene), camera.axes()
    spread = np.random.default_rng(0).uniform(-1, 1, (64, 2)) * np.tan(np.radians(min(camera.fov, 90)) / 2)
    distances = caster.intersect(camera.eye, forward + spread @ [right, up]).t
    distances = distances[np.isfinite(distances)]
    depth = float(np.median(distances)) if len(distances) else float(np.ptp(scene.bounds, axis=0).max())
    position = np.array(camera.eye)
    for step in (0.7 * depth * forward, 0.3 * depth * right, 0.6 * depth * np.array([0, 1, 0])):
        position = position + step * 0.55 * min(caster.intersect(position, step).t[0], 1)
    room = caster.intersect(position, np.random.default_rng(1).normal(size=(256, 3)) / 3).t.min()
    return Lamp(tuple(position), depth**2, min(0.05 * depth, room / 6))
