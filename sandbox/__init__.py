"""A research sandbox for hybrid ray-traced global illumination."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import load
from sandbox.frames.settings import Settings
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Gradient, Lamp, Lighting
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

if TYPE_CHECKING:
    from sandbox.frames.picture import Image, Picture
    from sandbox.frames.renderer import Renderer
    from sandbox.frames.trace import trace
    from sandbox.streaming.raycaster import RayCaster

# These need Taichi, which takes a while to import, so they are fetched at first use.
_LATE = {
    "Image": "sandbox.frames.picture",
    "Picture": "sandbox.frames.picture",
    "Renderer": "sandbox.frames.renderer",
    "trace": "sandbox.frames.trace",
    "RayCaster": "sandbox.streaming.raycaster",
}

__all__ = [
    "Camera",
    "Gradient",
    "Image",
    "InputError",
    "Lamp",
    "Lighting",
    "Material",
    "Mesh",
    "Picture",
    "RayCaster",
    "Renderer",
    "Scene",
    "SceneWarning",
    "Settings",
    "Texture",
    "load",
    "trace",
]


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'sandbox' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
