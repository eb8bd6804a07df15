"""A user's choice among a file's scenes or clips."""

from numbers import Integral

from sandbox.errors import InputError
from sandbox.formats.gltf.entry import Entry

_LISTED = 20


def chosen(entries: list[Entry], choice: str | int, what: str) -> int:
    """By name, or else by number from 0, which a command line gives as text."""
    names = [entry.text("name", "") for entry in entries]
    if choice in names:
        return names.index(str(choice))
    numbers = [str(number) for number in range(len(entries))]
    if isinstance(choice, str | Integral) and str(choice) in numbers:
        return int(choice)
    listed = [f"{number} {name!r}" if name else number for number, name in zip(numbers, names, strict=True)]
    others = ", ".join(listed[:_LISTED]) + ", ..." * (len(listed) > _LISTED)
    raise InputError(f"there is no {what} {choice!r}; the file has {others or 'none'}")
