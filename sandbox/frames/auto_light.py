"""Lighting for a caller who named none, chosen from small trial pictures."""

from dataclasses import replace

import numpy as np

from sandbox.device.scene import on_device
from sandbox.frames.probe import UP, view_rays
from sandbox.frames.renderer import Renderer
from sandbox.frames.settings import Settings
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lamp, Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.raycaster import RayCaster

# A trial takes one sample for each pixel, so it draws the scene once, and is judged in square patches.
_PATCHES, _SIDE = 400, 6
_LAMP_PLACES = 128


def choose_lighting(scene: Scene, camera: Camera, settings: Settings) -> tuple[Lighting, list[str]]:
    """Daylight; or only the scene's own light if that lights the view well; or a lamp if nothing does."""
    aspect = settings.size[0] / settings.size[1]
    columns, rows = (int(np.clip(round(np.sqrt(_PATCHES * a)), 1, _PATCHES)) for a in (aspect, 1 / aspect))
    trial = Renderer(scene, size=(columns * _SIDE, rows * _SIDE), spp=1, bounces=3, denoise=False, history=1)
    daylight, picture = trial.lighting, trial.render(camera)
    surface = _patches(picture.channel("depth").linear > 0).mean(axis=1)
    if not surface.any():
        return daylight, ["The camera sees none of the scene."]
    shown = surface >= 0.9 * surface.max()

    def light_under(lighting: Lighting) -> np.ndarray:
        trial.lighting = lighting
        return _patches(trial.render(camera).linear.sum(axis=2))[shown]

    by_day = _patches(picture.linear.sum(axis=2))[shown]
    uploaded = on_device(scene, camera.eye)
    sources = ["emitters"] * bool(uploaded.emitters.count) + ["lights"] * bool(uploaded.lights)
    if sources:
        own = Lighting(sun_irradiance=0, sky=(0, 0, 0))
        alone = light_under(own)
        strong = np.median(alone.mean(axis=1)) > 0.02 * np.median(by_day.mean(axis=1))
        if strong and _lit_share(alone) > max(0.5, 0.85 * _lit_share(by_day)):
            return own, [
                f"The scene's own {' and '.join(sources)} light this view, so the sun and sky are off."
            ]
    if _lit_share(by_day) < 0.05 and (lamp := _lamp_for(scene, camera, aspect)):
        lamplight = replace(daylight, lamp=lamp)
        if _lit_share(light_under(lamplight)) > _lit_share(by_day) + 0.1:  # no lamp helps black paint
            place = " ".join(f"{x:.9g}" for x in np.round(lamp.position, 2 - int(np.log10(lamp.radius))))
            return lamplight, [f"Little or no light reaches this view, so a lamp was added at {place}."]
    return daylight, []


def _patches(image: np.ndarray) -> np.ndarray:
    """A row of pixels for each patch."""
    return image.reshape(len(image) // _SIDE, _SIDE, -1, _SIDE).swapaxes(1, 2).reshape(-1, _SIDE**2)


def _lit_share(patches: np.ndarray) -> float:
    """A patch is lit, however dimly, if its light is not all owed to one or two lucky samples."""
    light = patches.astype(np.float64)
    return float((light.sum(axis=1) ** 2 > 2 * (light**2).sum(axis=1)).mean())


def _lamp_for(scene: Scene, camera: Camera, aspect: float) -> Lamp | None:
    """Of places in sight of the eye, one that lights the view evenly, yet from above and aside."""
    caster, random, eye = RayCaster(scene, near=camera.eye), np.random.default_rng(0), np.array(camera.eye)
    directions = view_rays(camera, aspect).reshape(-1, 3)
    hits = caster.intersect(eye, directions)
    if not hits.hit.any():
        return None
    seen = 0.99 * hits.t[hits.hit, None] * directions[hits.hit]  # like the places, from the eye
    depth = float(np.quantile(np.linalg.norm(seen, axis=1), 0.75))
    steps = depth * 0.5 * (random.normal(size=(_LAMP_PLACES, 3)) + camera.axes()[2])
    steps[:, 1] = np.abs(steps[:, 1])
    places = steps * 0.7 * np.minimum(caster.intersect(eye, steps).t, 1)[:, None]

    def cast(ways: np.ndarray, max_t: float) -> np.ndarray:
        origins = np.repeat(eye + places, ways.shape[1], axis=0)
        return caster.intersect(origins, ways.reshape(-1, 3), max_t).t.reshape(ways.shape[:2])

    reach = seen - places[:, None]
    distance = np.linalg.norm(reach, axis=2)
    # What is lit from behind, as the eye sees it, shows its dark side.
    frontal = 0.5 + 0.5 * (reach * seen).sum(axis=2) / (distance * np.linalg.norm(seen, axis=1))
    light = np.isinf(cast(reach, 1)) / distance**2 + 1e-3 / depth**2
    evenness = np.log(frontal**2 * light / light.mean(axis=1, keepdims=True) + 0.1).mean(axis=1)
    around = random.normal(size=(_LAMP_PLACES, 64, 3))
    clearance = (
        cast(around / np.linalg.norm(around, axis=2, keepdims=True), np.inf).min(axis=1).clip(0, depth)
    )
    # A lamp at the eye would cast no visible shadow, and one by a wall would burn a spot into it.
    aside = np.linalg.norm(np.cross(places, camera.axes()[2]), axis=1) + places @ UP
    best = np.argmax(evenness + 0.3 * np.log(aside) + 0.7 * np.log(clearance))
    return Lamp(tuple(eye + places[best]), depth**2, float(min(0.06 * depth, 0.5 * clearance[best])))
