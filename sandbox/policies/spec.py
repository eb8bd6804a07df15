"""Reads a SPEC: `NAME`, `NAME:VALUE`, `NAME:key=value,...` or `file.py:function`, joined by `&` and `|`."""

import re
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, get_origin, get_type_hints

from sandbox.errors import InputError
from sandbox.policies.base import NAMES, Both, Either, Policy, checked_policy
from sandbox.policies.files import FromFile
from sandbox.policies.request import AnyPolicy

_FILE = re.compile(r"(.+?\.py):(\w+)\s*(?=$|[&|)])", re.IGNORECASE)
_TERM = re.compile(r"[^&|)]*")


def parse(spec: str | AnyPolicy) -> AnyPolicy:
    """The policy that a SPEC names. A policy is returned as it is."""
    if not isinstance(spec, str):
        return checked_policy(spec)
    try:
        policy, rest = _joined(spec, "|")
        if rest:
            raise InputError(f"unexpected {rest!r}")
    except InputError as error:
        raise InputError(f"policy '{spec}': {error}") from error.__cause__
    except RecursionError:
        raise InputError("a policy's brackets are nested too deeply") from None
    return policy


def _joined(text: str, symbol: str) -> tuple[AnyPolicy, str]:
    """A policy from the start of the text, and the text that is left. `&` binds tighter, as in Python."""
    parts = []
    while True:
        part, text = _joined(text, "&") if symbol == "|" else _term(text.strip())
        parts.append(part)
        text = text.strip()
        if not text.startswith(symbol):
            return part if len(parts) == 1 else (Either if symbol == "|" else Both)(*parts), text
        text = text[1:]


def _term(text: str) -> tuple[AnyPolicy, str]:
    file = _FILE.match(text)
    if file and _is_one_path(file[1]):
        return FromFile(Path(file[1]).expanduser(), file[2]), text[file.end() :]
    if text.startswith("("):
        policy, rest = _joined(text[1:], "|")
        if not rest.startswith(")"):
            raise InputError("a bracket is not closed")
        return policy, rest[1:]
    term = _TERM.findall(text)[0]
    if re.search(r"\.py\b", term, re.IGNORECASE):
        raise InputError("name a function of the file, as in file.py:function")
    name, colon, arguments = (part.strip() for part in term.partition(":"))
    if name not in NAMES:
        problem = f"there is no policy named {name!r}" if name else "a name is missing"
        raise InputError(f"{problem}; use file.py:function or one of {', '.join(sorted(NAMES))}")
    return _built(name, arguments.split(",") if colon else []), text[len(term) :]


def _is_one_path(text: str) -> bool:
    """Folder names may hold the signs that join policies; then only the disk can tell which is meant."""
    try:
        return not re.search(r"^\(|[&|]", text) or Path(text).is_file()
    except OSError:
        return False


def _built(name: str, arguments: list[str]) -> Policy:
    kind: Any = NAMES[name]
    hints = get_type_hints(kind)
    types = {field.name: hints[field.name] for field in fields(kind)} if is_dataclass(kind) else {}
    takes = f"{name} takes {', '.join(types) or 'no parameters'}"
    words: dict[str, list[str]] = {}
    key = next(iter(types), "")  # a bare value is for the first parameter, or goes on with a list
    for argument in arguments:
        given, equals, word = (part.strip() for part in argument.rpartition("="))
        key = given if equals else key
        if key not in types:
            raise InputError(f"{takes}, not {argument.strip()!r}")
        if not word:
            raise InputError(f"a value is missing; {takes}")
        if key in words and (equals or get_origin(types[key]) is not tuple):
            raise InputError(f"{key} is given twice; {takes}, as key=value")
        words.setdefault(key, []).append(word)
    try:
        return NAMES[name](**{key: _value(words[key], types[key]) for key in words})
    except TypeError as error:  # a parameter with no default was left out
        raise InputError(f"{error}; {takes}") from error


def _value(words: list[str], kind: Any) -> Any:
    values = words if kind in (str, tuple[str, ...]) else [number_or_text(word) for word in words]
    return tuple(values) if get_origin(kind) is tuple else values[0]


def number_or_text(word: str) -> int | float | str:
    """What is no number stays text, for the policy to refuse in its own words."""
    try:
        number = float(word)
    except ValueError:
        return word
    return int(number) if number.is_integer() else number
