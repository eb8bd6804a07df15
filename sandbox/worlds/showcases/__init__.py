"""Four small scenes, one for each game's recipe."""

from importlib import import_module

from sandbox.errors import InputError
from sandbox.scene.showcase import Showcase

NAMES = ("village", "corridor", "dungeon", "courtyard")


def showcase(name: str) -> Showcase:
    """The "village", "corridor", "dungeon" or "courtyard". It brings its camera, lighting and recipe."""
    if not isinstance(name, str) or name not in NAMES:
        raise InputError(f"there is no showcase called {name!r}; the showcases are {', '.join(NAMES)}")
    return import_module(f"{__name__}.{name}").build()
