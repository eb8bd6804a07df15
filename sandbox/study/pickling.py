"""Pickling code that calls kernels. They hold no state and are slow to compile, so copies share them."""

import io
import uuid
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle

from sandbox.errors import InputError

_THIS_PROCESS = uuid.uuid4().hex
_shared: WeakValueDictionary[str, Any] = WeakValueDictionary()


def dumps(thing: object) -> bytes:
    file = io.BytesIO()
    _Pickler(file).dump(thing)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        home = str(type(thing).__module__)
        is_func = "_is_taichi_function" in getattr(thing, "__dict__", ())
        if not (is_func or home == "kernels.launch" or home.startswith("taichi.lang.")):
            return super().reducer_override(thing)
        _shared[key := f"{_THIS_PROCESS} {id(thing)}"] = thing
        return _found, (key, thing.__module__, getattr(thing, "__name__", type(thing).__name__))


def _found(key: str, module: str, name: str) -> Any:
    if key in _shared:
        return _shared[key]
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError):
        raise InputError(
            f"Taichi code cannot be sent to a worker; put {name} in a package that is installed there"
        ) from None
