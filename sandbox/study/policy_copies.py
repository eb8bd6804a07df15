"""A policy or a recipe as bytes, which make copies of it here or elsewhere; and as text, for the manifest."""

import inspect
import sys
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from sandbox.errors import InputError
from sandbox.frames.names import is_ready_made
from sandbox.policies import Both, Either
from sandbox.policies.files import UserFile
from sandbox.study.pickling import dumps


def _parts(policy: Any) -> list[Any]:
    if isinstance(policy, Both | Either):
        return [inner for part in policy.parts for inner in _parts(part)]
    return _parts(policy.func) if isinstance(policy, partial) else [policy]


def is_built_in(policy: Any) -> bool:
    return all(
        type(part).__module__.startswith("sandbox.policies.") and not isinstance(part, UserFile)
        for part in _parts(policy)
    )


def source_of(policy: Any) -> str:
    if is_built_in(policy):
        return repr(policy)
    return "\n\n".join(map(_source_of_part, _parts(policy)))


def _source_of_part(part: Any) -> str:
    if is_built_in(part):
        return repr(part)
    if isinstance(part, UserFile):
        return part.source.decode("utf-8-sig", "replace")
    definition = part if inspect.isroutine(part) else type(part)
    for written in (definition, type(part).__call__):  # a notebook keeps the text of functions, not classes
        try:
            return inspect.getsource(written)
        except (OSError, TypeError):
            continue
    return definition.__qualname__


def pickled(policy: Any, name: str, kind: str = "policy") -> bytes:
    """With the code and the values that it uses from the user's own modules, which a worker may not have."""
    own = set(_own_modules(policy)) - {
        sys.modules[name] for name in cloudpickle.list_registry_pickle_by_value()
    }
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return dumps(policy)
    except Exception as error:
        raise InputError(
            f"{kind} {name!r} cannot be copied, and each path starts from a copy of it: {error}"
        ) from error
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)


def _own_modules(policy: Any) -> list[ModuleType]:
    """Those beside the policy's own file, or in the working folder if it has none."""
    folders = set()
    for part in _parts(policy):
        if not is_built_in(part) and not is_ready_made(part):
            module = sys.modules.get(getattr(part, "__module__", ""))
            file = part.path if isinstance(part, UserFile) else getattr(module, "__file__", None)
            folders.add(Path(file).resolve().parent if file else Path.cwd())
    prefixes = tuple(map(str, folders))
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and isinstance(file := vars(module).get("__file__"), str)
        and file.startswith(prefixes)
        and Path(file).parent in folders
        and module.__name__ == name
    ]
