"""Policies, and other code, from a user's Python file."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from sandbox.errors import InputError
from sandbox.policies.base import Policy, checked_policy, is_independent
from sandbox.policies.request import defaults_of, reach_of
from sandbox.policies.view import View

_MODULE = "_sandbox_policy_file"


class UserFile:
    """The function or object `name` of a file, which is run anew, so that edits count.

    Whatever it raises becomes an InputError with file, line and cause, chained to the original.
    """

    def _load(self, path: str | Path, name: str, kind: str) -> Any:
        self.path, self.name = Path(path), name
        try:
            self.source = self.path.read_bytes()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read the {kind} file {self.path}: {cause}") from None
        module = ModuleType(_MODULE)
        module.__file__ = str(self.path)
        with self._blamed(), _as_script(module, self.path.resolve().parent):
            exec(compile(self.source, str(self.path), "exec"), vars(module))
        if name not in vars(module):
            own = [key for key, value in vars(module).items() if _is_own(value)]
            raise InputError(f"{self.path} has no {name!r}; it has {', '.join(own) or 'no functions'}")
        return vars(module)[name]

    def __repr__(self) -> str:
        return f"{self.path}:{self.name}"

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            steps = traceback.walk_tb(error.__traceback__)
            # By globals, since a copy of the policy does not keep its code's file name.
            lines = [line for frame, line in steps if frame.f_globals.get("__file__") == str(self.path)]
            cause = str(error)
            if isinstance(error, SyntaxError) and error.filename == str(self.path) and error.lineno:
                lines, cause = [error.lineno], error.msg
            place = f"{self.path}, line {lines[-1]}" if lines else repr(self)
            raise InputError(f"{place}: {type(error).__name__}: {cause}") from error


class FromFile(UserFile, Policy):
    """The policy `name` of a file."""

    def __init__(self, path: str | Path, name: str) -> None:
        found = self._load(path, name, "policy")
        try:
            self.policy = checked_policy(found)
        except InputError as error:
            raise InputError(f"{self!r}: {error}") from None

    def __call__(self, view: View) -> Any:
        with self._blamed():
            return self.policy(view)

    def reach_at(self, height: float) -> float:
        with self._blamed():
            return reach_of(self.policy, height)

    @property
    def independent(self) -> bool:
        return is_independent(self.policy)

    @property
    def defaults(self) -> dict[str, Any]:
        return defaults_of(self.policy)


def _is_own(value: object) -> bool:
    own = isinstance(value, Policy) or getattr(value, "__module__", None) == _MODULE
    return own and callable(value) and not isinstance(value, type)


@contextmanager
def _as_script(module: ModuleType, folder: Path) -> Iterator[None]:
    """While the file runs it can import its neighbours, and dataclasses can look its module up."""
    sys.modules[_MODULE] = module
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.modules.pop(_MODULE, None)
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
