"""A research sandbox for hybrid ray-traced global illumination."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import load
from sandbox.scene.camera import Camera
from sandbox.scene.material import Material, Texture
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene

if TYPE_CHECKING:
    from sandbox.streaming.raycaster import RayCaster

# These need Taichi, which takes a while to import, so they are fetched at first use.
_LATE = {"RayCaster": "sandbox.streaming.raycaster"}

__all__ = ["Camera", "InputError", "Material", "Mesh", "RayCaster", "Scene", "SceneWarning", "Texture", "load"]


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name]), name)
    raise AttributeError(f"module 'sandbox' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
