"""What a frame may be called. Checking a name imports no pass."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from sandbox.errors import InputError
from sandbox.policies.files import UserFile

FRAMES = ("hybrid", "reference")  # which are not recipes
GAMES = ("metro", "re2", "diablo", "plague")
_UNTRACED = ("flat", "flat+ssao", "flat+hbao", "probes", "probes+hbao", "lightmaps")
TECHNIQUES = (
    *_UNTRACED,
    *("traced", "traced+maps", "traced+screen", "traced+heights", "traced+probes", "traced+all"),
    *("traced+tops", "traced+screen+tops"),
)
RAYLESS = (*_UNTRACED, "re2", "diablo", "plague")
_MODULES = {"sandbox.frames.recipes": GAMES, "sandbox.frames.techniques": TECHNIQUES}

Frame = str | Callable[..., Any]


class RecipeFile(UserFile):
    """The recipe `name` of a file."""

    def __init__(self, path: str | Path, name: str) -> None:
        self.__wrapped__ = self._load(path, name, "recipe")  # by this name, it lends its signature
        if not callable(self.__wrapped__):
            raise InputError(
                f"{self!r} must be a function of the shot, not {type(self.__wrapped__).__name__}"
            )

    def __call__(self, shot: Any, /, **keywords: Any) -> Any:
        with self._blamed():
            return self.__wrapped__(shot, **keywords)


def checked_frame(frame: object) -> Frame:
    """A known name or a function, as it is. For `file.py:function`, the file is run."""
    if callable(frame) or (isinstance(frame, str) and frame in FRAMES + GAMES + TECHNIQUES):
        return frame
    if isinstance(frame, str) and (file := re.fullmatch(r"(.+\.py):(\w+)", frame.strip(), re.IGNORECASE)):
        return RecipeFile(Path(file[1]).expanduser(), file[2])
    raise InputError(
        f"there is no frame called {frame!r}; "
        f"the frames are {', '.join(FRAMES + GAMES + TECHNIQUES)} and file.py:function"
    )


def recipe_of(frame: Frame) -> Callable[..., Any]:
    """Of a checked frame that is none of FRAMES."""
    if callable(frame):
        return frame
    module = next(module for module, names in _MODULES.items() if frame in names)
    return getattr(import_module(module), frame.replace("+", "_"))


def is_ready_made(recipe: object) -> bool:
    return getattr(recipe, "__module__", None) in _MODULES
