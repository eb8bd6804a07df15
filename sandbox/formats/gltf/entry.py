"""Checked access to a JSON object, so that a wrong type gives a message with its place in the document."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from sandbox.errors import InputError, json_excerpt

T = TypeVar("T")
_LARGEST = 3e38  # what float32 holds; comparing with it also rejects NaN


class Entry:
    """A JSON object. A getter without a default requires its key, and null counts as absent."""

    __slots__ = ("_lists", "fields", "place")

    def __init__(self, fields: Any, place: str) -> None:
        if not isinstance(fields, dict):
            raise InputError(f"{place or 'the document'} must be a JSON object, not {json_excerpt(fields)}")
        self.fields: dict[str, Any] = fields
        self.place = place
        self._lists: dict[str, list[Entry]] = {}

    def __contains__(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def child(self, key: str) -> "Entry":
        """The object under a key; an empty one if there is none."""
        return Entry(self._get(key, {}), self._place_of(key))

    def children(self, key: str) -> list["Entry"]:
        """The same list of the same entries each time, so that they can be keys."""
        if key not in self._lists:
            place = self._place_of(key)
            self._lists[key] = [Entry(fields, f"{place}[{i}]") for i, fields in enumerate(self._list(key))]
        return self._lists[key]

    def has_extension(self, name: str) -> bool:
        return "extensions" in self and name in self.child("extensions")

    def extension(self, name: str) -> "Entry":
        return self.child("extensions").child(name)

    def integer(self, key: str, default: int | None = None) -> int:
        value = self._get(key, default)
        if not _is_whole(value):
            raise self.wrong(key, "a whole number, 0 or more")
        return int(value)

    def index(self, key: str, items: Sequence[object]) -> int:
        index = self.integer(key)
        if index >= len(items):
            raise self.wrong(key, f"an index below {len(items)}")
        return index

    def indices(self, key: str, items: Sequence[object]) -> list[int]:
        values = self._list(key)
        for value in values:
            if not _is_whole(value) or value >= len(items):
                raise InputError(
                    f"{self._place_of(key)} must hold indices below {len(items)}, not {json_excerpt(value)}"
                )
        return [int(value) for value in values]

    def follow(self, key: str, items: Sequence[T]) -> T:
        return items[self.index(key, items)]

    def number(self, key: str, default: float | None = None) -> float:
        value = self._get(key, default)
        if not _is_number(value):
            raise self.wrong(key, "a finite number")
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...]) -> tuple[float, ...]:
        """As many numbers as the default has."""
        if key not in self:
            return default
        values = self._list(key)
        if len(values) != len(default) or not all(map(_is_number, values)):
            raise self.wrong(key, f"{len(default)} finite numbers")
        return tuple(map(float, values))

    def flag(self, key: str) -> bool:
        value = self._get(key, False)
        if not isinstance(value, bool):
            raise self.wrong(key, "true or false")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            raise self.wrong(key, "a string")
        return value.encode(errors="replace").decode()  # JSON allows lone surrogates, which cannot be printed

    def texts(self, key: str) -> list[str]:
        values = self._list(key)
        if not all(isinstance(value, str) and value.isprintable() for value in values):
            raise self.wrong(key, "a list of names")
        return values

    def choice(self, key: str, options: Mapping[Any, T], default: int | str | None = None) -> T:
        value = self._get(key, default)
        if type(value) not in (int, float, str) or value not in options:
            raise self.wrong(key, "one of " + ", ".join(map(str, options)))
        return options[value]

    def wrong(self, key: str, expected: str) -> InputError:
        return InputError(
            f"{self._place_of(key)} must be {expected}, not {json_excerpt(self.fields.get(key))}"
        )

    def _get(self, key: str, default: Any) -> Any:
        value = self.fields.get(key)
        if value is None and default is None:
            raise InputError(f"{self._place_of(key)} is missing")
        return default if value is None else value

    def _list(self, key: str) -> list[Any]:
        values = self._get(key, [])
        if not isinstance(values, list):
            raise self.wrong(key, "a list")
        return values

    def _place_of(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key


def _is_whole(value: Any) -> bool:
    return (type(value) is int or (type(value) is float and value.is_integer())) and 0 <= value < 2**53


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= _LARGEST
