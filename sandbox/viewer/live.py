"""`view`: a scene to walk through, with whatever the caller leaves out chosen well."""

from dataclasses import replace
from typing import Any

from sandbox import paths
from sandbox.device.backend import use_backend
from sandbox.device.scene import on_device
from sandbox.frames.auto_view import choose_camera
from sandbox.frames.progress import Progress
from sandbox.frames.renderer import split_settings
from sandbox.frames.settings import Settings
from sandbox.frames.trace import given_camera, given_lighting, lighting_for_streaming, with_suggestions
from sandbox.policies.parameters import one_of, positive
from sandbox.scene.camera import Camera, Point
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.streaming.resident import release_resident
from sandbox.streaming.settings import Streaming
from sandbox.study.runs import Policies
from sandbox.viewer import screens
from sandbox.viewer.core import LiveView
from sandbox.viewer.menu import offered
from sandbox.viewer.settings import CHANNELS, PICTURE, VIEW


def view(
    scene: Scene, camera: Camera | None = None, *, window: bool | None = None, **options: Any
) -> LiveView:
    """Walk through a scene: in a widget if this is a notebook, and otherwise in a window, until it is closed.

    It takes the keywords of `trace`, and `channel`, `speed` and `show_map`. `policy` may be a list or a dict,
    for the menu. A still picture refines up to `spp`; a moving one gets the resolution that reaches `fps`.
    """
    if window is None:
        window = screens.notebook_kernel() is None
    if window:
        screens.check_window()
        from sandbox.viewer.window import Window

        live = prepare(scene, camera, **options)
        Window(live).run()
        return live
    screens.check_widget()
    from sandbox.viewer.widget import NotebookView, close_earlier_run

    close_earlier_run()
    shown = prepare(scene, camera, kind=NotebookView, **options)
    shown.show()
    return shown


def prepare(
    scene: Scene,
    camera: Camera | None = None,
    *,
    kind: Any = LiveView,
    eye: Point | None = None,
    target: Point | None = None,
    fov: float | None = None,
    lighting: Lighting | None = None,
    policy: Policies | None = None,
    channel: str = PICTURE,
    speed: float | None = None,
    show_map: bool = True,
    backend: str = "auto",
    progress: bool | None = None,
    **settings: Any,
) -> Any:
    """A view of this `kind` that no front end shows yet, with its first frame."""
    lighting, settings = with_suggestions(scene, lighting, settings)
    lighting = given_lighting(
        lighting, **{name: settings.pop(name, None) for name in ("sun", "sun_irradiance", "sky")}
    )
    own = {"clock": settings.pop("clock")} if "clock" in settings else {}
    settings = VIEW | settings
    fps = Streaming(fps=settings.pop("fps")).fps
    checked, _ = split_settings(None if policy is None else "all", settings)
    policies = None if checked.frame == "reference" else offered(policy)
    one_of(*CHANNELS)(channel, "the channel")
    speed = None if speed is None else positive(speed, "the speed")
    camera = given_camera(checked_scene(scene), camera, eye=eye, target=target, fov=fov)
    notes: list[str] = []
    with Progress(progress) as status:
        status.stage(f"looking around on {use_backend(backend)}")
        camera = camera or _first_camera(scene, checked, target, fov)
        if lighting is None:
            status.stage("checking the light")
            lighting, notes = lighting_for_streaming(scene, camera, checked)
        status.stage("making the first frame")
        live = kind(scene, camera, lighting, policies, fps=fps, **own, **settings)
        live.channel, live.speed, live.show_map = channel, speed or live.speed, show_map
        for _ in range(4):  # the first ones compile kernels, and find out what size can be afforded
            live.frame()
            if live.renderer is None:
                raise live.error
            if live.renderer.settings.size == live.size:
                break
    for note in notes:
        print(note)
    return live


def _first_camera(scene: Scene, settings: Settings, target: Point | None, fov: float | None) -> Camera:
    """That of `trace`; but where that would fly over the land, this one stands on it."""
    still = scene.at(settings.time)
    camera, kind = choose_camera(still, settings.size[0] / settings.size[1], fov)
    if kind == "from above":
        camera = paths.from_spec("walk", still, frames=201, fov=fov)[100]
    release_resident(on_device(still, camera.eye))
    return camera if target is None else replace(camera, target=target)
