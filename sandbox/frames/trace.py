"""One picture of a scene, with whatever the caller leaves out chosen well."""

import math
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sandbox.device.backend import use_backend
from sandbox.device.scene import on_device
from sandbox.errors import InputError
from sandbox.formats.images import read_radiance
from sandbox.frames.auto_light import choose_lighting
from sandbox.frames.auto_view import choose_camera
from sandbox.frames.picture import Picture
from sandbox.frames.progress import Progress
from sandbox.frames.renderer import Renderer, split_settings
from sandbox.frames.settings import Settings
from sandbox.policies.request import AnyPolicy
from sandbox.policies.spec import parse
from sandbox.scene import checks
from sandbox.scene.camera import Camera, Point
from sandbox.scene.lighting import Gradient, Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.scene.showcase import Showcase
from sandbox.streaming.resident import all_resident, release_resident


def trace(
    scene: Scene,
    camera: Camera | None = None,
    *,
    eye: Point | None = None,
    target: Point | None = None,
    fov: float | None = None,
    sun: Point | None = None,
    sun_irradiance: float | None = None,
    sky: ArrayLike | Gradient | str | os.PathLike[str] | None = None,
    lighting: Lighting | None = None,
    policy: AnyPolicy | str | None = None,
    backend: str = "auto",
    progress: bool | None = None,
    on_renderer: Callable[[Renderer], None] = lambda renderer: None,
    **settings: Any,
) -> Picture:
    """Render a picture. Further keywords are the fields of `Settings` and `Streaming`: size, spp and so on.

    Without a camera, it takes the file's first or finds a view; `eye`, `target` and `fov` replace a camera's.
    `sun`, `sun_irradiance` and `sky` (a radiance, a map or a map's file) replace those of `lighting`.
    With none of those four, the light suits the view. `progress` shows by default in terminals and notebooks.
    `on_renderer` is given the `Renderer` before that draws.
    A showcase brings a lighting and settings of its own, for whatever is not given.
    """
    lighting, settings = with_suggestions(scene, lighting, settings)
    checked, streaming = split_settings(policy, settings)
    notes, policy = [], None if policy is None else parse(policy)
    checked_scene(scene)
    camera = given_camera(scene, camera, eye=eye, target=target, fov=fov)
    lighting = given_lighting(lighting, sun=sun, sun_irradiance=sun_irradiance, sky=sky)
    probed = camera is None or lighting is None
    with Progress(progress) as status:
        status.stage(f"building the BVH on {use_backend(backend)}")
        still = scene.at(checked.time) if probed else scene
        if streaming is None and not scene.animation:
            all_resident(on_device(scene, camera.eye if camera else None))
        if camera is None:
            status.stage("looking for a view")
            camera, kind = choose_camera(still, checked.size[0] / checked.size[1], fov)
            camera = replace(camera, target=camera.target if target is None else target)
            notes.append(f"Chose a view {kind}: {as_options(camera)}")
        if lighting is None:
            status.stage("checking the light")
            lighting, remarks = choose_lighting(still, camera, checked)
            notes += remarks
        if probed and streaming is not None:
            release_resident(on_device(still, camera.eye))
        del still
        status.stage("tracing")
        renderer = Renderer(scene, lighting, policy=policy, history=1, **settings)
        on_renderer(renderer)
        picture = renderer.render(camera, lambda sample: status.count(sample, checked.spp, "samples"))
    if picture.record and picture.record.cut:
        notes.append(picture.record.cut_note())
    picture.notes += notes
    for note in notes:
        print(note)
    return picture


def with_suggestions(
    scene: Scene, lighting: Lighting | None, settings: dict[str, Any]
) -> tuple[Lighting | None, dict[str, Any]]:
    """What was given, over what the scene suggests."""
    if not isinstance(scene, Showcase):
        return lighting, settings
    return scene.lighting if lighting is None else lighting, scene.settings | settings


def as_options(camera: Camera) -> str:
    eye, target = (" ".join(f"{x:.9g}" for x in point) for point in (camera.eye, camera.target))
    return f"--eye {eye} --target {target} --fov {camera.fov:g}"


def lighting_for_streaming(scene: Scene, camera: Camera, settings: Settings) -> tuple[Lighting, list[str]]:
    """Chosen with all resident, which is then freed."""
    still = scene.at(settings.time)
    chosen = choose_lighting(still, camera, settings)
    release_resident(on_device(still, camera.eye))
    return chosen


def given_camera(scene: Scene, camera: Camera | None, **options: Any) -> Camera | None:
    options = {name: value for name, value in options.items() if value is not None}
    if not isinstance(camera, Camera | None):
        raise InputError(f"expected a Camera, not {type(camera).__name__}")
    if camera is None and "eye" in options:
        options.setdefault("target", _default_target(scene, options["eye"]))
        return Camera(**options)
    camera = camera or next(iter(scene.cameras), None)
    if camera is None:
        replace(Camera((0, 0, 1e30), (0, 0, 0)), **options)  # refuses a bad part before any work
        return None
    return replace(camera, **options)


def _default_target(scene: Scene, eye: Point) -> np.ndarray:
    """The scene's centre; or straight along -Z, for an eye that stands there."""
    centre, size = scene.bounds.mean(axis=0), math.dist(*scene.bounds)
    at_centre = math.dist(checks.shaped(eye, "the camera's eye", (3,)), centre) <= 1e-6 * size
    return centre - (0, 0, size) if at_centre else centre


def given_lighting(lighting: Lighting | None, **options: Any) -> Lighting | None:
    options = {name: value for name, value in options.items() if value is not None}
    if not isinstance(lighting, Lighting | None):
        raise InputError(f"expected a Lighting, not {type(lighting).__name__}")
    if isinstance(options.get("sky"), str | os.PathLike):
        path = os.path.expanduser(options["sky"])  # noqa: PTH111 (Path's raises on "~name.hdr")
        options["sky"] = read_radiance(Path(path))
    if lighting is None and "sun" not in options and getattr(options.get("sky"), "ndim", 0) == 3:
        options.setdefault("sun_irradiance", 0.0)  # a map brings its own sun
    return Lighting(**vars(lighting or Lighting()) | options) if options else lighting
