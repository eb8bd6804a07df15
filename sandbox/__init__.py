"""A research sandbox for hybrid ray-traced global illumination."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sandbox.errors import InputError, PolicyWarning, SceneWarning
from sandbox.formats import load
from sandbox.frames.settings import Settings
from sandbox.policies.request import ABSENT, Request
from sandbox.scene.animation import Pose
from sandbox.scene.camera import Camera
from sandbox.scene.light import Light
from sandbox.scene.lighting import Gradient, Lamp, Lighting
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.rig import Rig
from sandbox.scene.scene import Scene
from sandbox.streaming.settings import Streaming

if TYPE_CHECKING:
    from sandbox import paths, policies, worlds
    from sandbox.frames import passes
    from sandbox.frames.picture import Image, Picture
    from sandbox.frames.renderer import Renderer
    from sandbox.frames.trace import trace
    from sandbox.inspector.capturing.record import capture
    from sandbox.inspector.inspection import inspect
    from sandbox.scene import effects
    from sandbox.streaming.raycaster import RayCaster
    from sandbox.streaming.streamer import Streamer
    from sandbox.study.compare import compare
    from sandbox.study.flight import fly
    from sandbox.study.study import Study, open_study
    from sandbox.viewer.live import view

# These are fetched at first use: most need Taichi, which takes a while to import.
_PACKAGES = {
    "effects": "scene.effects",
    "passes": "frames.passes",
    "paths": "paths",
    "policies": "policies",
    "worlds": "worlds",
}
_LATE = {
    "Image": "frames.picture",
    "Picture": "frames.picture",
    "RayCaster": "streaming.raycaster",
    "Renderer": "frames.renderer",
    "Streamer": "streaming.streamer",
    "Study": "study.study",
    "capture": "inspector.capturing.record",
    "compare": "study.compare",
    "fly": "study.flight",
    "inspect": "inspector.inspection",
    "open_study": "study.study",
    "trace": "frames.trace",
    "view": "viewer.live",
}

__all__ = [
    "ABSENT",
    "Camera",
    "Gradient",
    "Image",
    "InputError",
    "Lamp",
    "Light",
    "Lighting",
    "Material",
    "Mesh",
    "Picture",
    "PolicyWarning",
    "Pose",
    "RayCaster",
    "Renderer",
    "Request",
    "Rig",
    "Scene",
    "SceneWarning",
    "Settings",
    "Streamer",
    "Streaming",
    "Study",
    "Texture",
    "capture",
    "compare",
    "effects",
    "fly",
    "inspect",
    "load",
    "open_study",
    "passes",
    "paths",
    "policies",
    "trace",
    "view",
    "worlds",
]


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"sandbox.{_PACKAGES[name]}")
    if name in _LATE:
        return getattr(import_module(f"sandbox.{_LATE[name]}"), name)
    raise AttributeError(f"module 'sandbox' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
