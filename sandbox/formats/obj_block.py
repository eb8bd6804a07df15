"""Parses one block of an OBJ file with array operations, never line by line."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.obj_text import JOINT, quoted
from sandbox.limits import check_limit

POSITION, UV, NORMAL, FACE, OTHER, BLANK = range(6)

_SPACE = ord(" ")
_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # all exact
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?(e[-+]?\d+)?|\.\d+(e[-+]?\d+)?|nan|inf|infinity)", re.ASCII | re.I)
_CORNER = re.compile(r"[-+]?\d+(/([-+]?\d+)?){0,2}", re.ASCII)


@dataclass
class Rows:
    """Statements of one kind, with different numbers of values."""

    values: np.ndarray
    counts: np.ndarray
    lines: np.ndarray

    def columns(self, first: int, stop: int, fill: float) -> np.ndarray:
        """Values `first` to `stop` of each row, and `fill` where the row is too short."""
        if len(self.counts) and self.counts.min() == self.counts.max() >= stop:
            return self.values.reshape(len(self.counts), -1)[:, first:stop].copy()
        wanted = np.arange(first, stop)
        places = (np.cumsum(self.counts) - self.counts)[:, None] + wanted
        return np.where(wanted < self.counts[:, None], self.values.take(places, mode="clip"), fill)


class Block:
    """Finds the block's words, and from each line's first word its kind."""

    def __init__(self, path: Path, first_line: int, text: str) -> None:
        self.path = path
        self.data = text.encode()
        # The padding lets us look one character before any word, and two past its start.
        chars = np.frombuffer(b" " + self.data + b"   ", np.uint8)
        blank = chars <= _SPACE
        self.word_starts = np.flatnonzero(blank[:-1] & ~blank[1:])
        chars = chars[1:]
        self.ends = np.flatnonzero(chars == ord("\n")) + 1
        self.starts = np.concatenate([[0], self.ends[:-1]])
        self.lines = first_line + np.arange(len(self.ends))
        if JOINT in text:
            self.lines += np.searchsorted(np.flatnonzero(chars == ord(JOINT)), self.starts)

        words_before = np.searchsorted(self.word_starts, np.concatenate([[0], self.ends]))
        self.counts = np.diff(words_before) - 1  # of the words after the keyword
        keys = np.append(self.word_starts, 0)[words_before[:-1]]
        first, second, third = chars[keys] | 32, chars[keys + 1], chars[keys + 2]  # | 32 is lower case
        single, double = second <= _SPACE, (first == ord("v")) & (third <= _SPACE)
        self.kinds = np.full(len(keys), OTHER, np.uint8)
        self.kinds[single & (first == ord("v"))] = POSITION
        self.kinds[single & (first == ord("f"))] = FACE
        self.kinds[double & (second | 32 == ord("t"))] = UV
        self.kinds[double & (second | 32 == ord("n"))] = NORMAL
        self.kinds[self.counts < 0] = BLANK

        self.chars = np.maximum(chars[: len(self.data)], _SPACE)  # only values and spaces are left here
        self.chars[keys[self.kinds <= FACE]] = _SPACE
        self.chars[keys[(self.kinds == UV) | (self.kinds == NORMAL)] + 1] = _SPACE

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def statement(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].decode()

    def others(self) -> Iterator[tuple[int, int, str]]:
        """For each remaining statement: its line, how many of the block's faces precede it, and its text."""
        others = np.flatnonzero(self.kinds == OTHER)
        faces = np.searchsorted(np.flatnonzero(self.kinds == FACE), others)
        return zip(
            self.lines[others].tolist(), faces.tolist(), map(self.statement, others.tolist()), strict=True
        )

    def numbers(self, kind: int, least: int, what: str) -> Rows:
        counts, lines = self._counted(kind, least, f"{what} needs at least {least} numbers")
        chars = self._values(kind)
        values = _decimals(chars, counts.sum())
        if values is None:
            values = _parse(chars.tobytes(), np.float64, counts.sum())
        if values is None:
            raise self._bad_word(kind, _NUMBER, "a number")
        return Rows(values, counts, lines)

    def faces(self) -> Rows:
        """The values are (3, corners): position, uv and normal indices as written, and 0 for none."""
        counts, lines = self._counted(FACE, 3, "a face needs at least 3 vertices")
        if len(counts):
            check_limit("corners in a polygon", counts.max(), f"{self.path}, line {lines[counts.argmax()]}")
        chars = self._values(FACE)
        corners = np.zeros((3, counts.sum()), np.int64)
        slashes = np.flatnonzero(chars == ord("/"))
        widths = np.ones(corners.shape[1], np.int64)
        if len(slashes):
            widths += np.diff(np.searchsorted(slashes, _word_ends(chars), "right"), prepend=0)
        text = chars.tobytes()
        if (chars[slashes + 1] < ord("0")).any():
            text = text.replace(b"//", b"/0/").replace(b"/ ", b"/0 ")
        values = _parse(text.replace(b"/", b" "), np.int64, widths.sum())
        if values is None or widths.max(initial=0) > 3:
            raise self._bad_word(FACE, _CORNER, "a face's corner, such as 1, 1/2, 1//3 or 1/2/3")
        if len(widths) and widths.min() == widths.max():
            corners[: widths[0]] = values.reshape(len(widths), -1).T
        else:
            corners[:] = Rows(values, widths, lines).columns(0, 3, 0).T
        return Rows(corners, counts, lines)

    def _counted(self, kind: int, least: int, rule: str) -> tuple[np.ndarray, np.ndarray]:
        chosen = np.flatnonzero(self.kinds == kind)
        counts = self.counts[chosen]
        if (counts < least).any():
            index = chosen[np.argmax(counts < least)]
            raise self.error(self.lines[index], f"{rule}: {quoted(self.statement(index).strip())}")
        return counts, self.lines[chosen]

    def _values(self, kind: int) -> np.ndarray:
        chosen = self.kinds == kind
        if chosen.all() or not chosen.any():
            return self.chars if chosen[0] else self.chars[:0]
        return self.chars[np.repeat(chosen, self.ends - self.starts)]

    def _bad_word(self, kind: int, pattern: re.Pattern[str], expected: str) -> InputError:
        for index in np.flatnonzero(self.kinds == kind):
            for word in self.chars[self.starts[index] : self.ends[index]].tobytes().split():
                if not pattern.fullmatch(word.decode()):
                    return self.error(self.lines[index], f"{quoted(word.decode())} is not {expected}")
        return self.error(self.lines[0], f"a word on this line or a later one is not {expected}")


def _word_ends(chars: np.ndarray) -> np.ndarray:
    """The last character of each word."""
    blank = chars == _SPACE
    return np.flatnonzero(~blank[:-1] & blank[1:])


def _parse(text: bytes, dtype: type, count: int) -> np.ndarray | None:
    """Exactly `count` numbers, or None."""
    # NumPy before 2.3 only warns when it stops at a bad word. Then the extra last number goes missing.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        try:
            values: np.ndarray = np.fromstring(text + b" 0", dtype, sep=" ")
        except ValueError:
            return None
    return values[:-1] if len(values) == count + 1 else None


def _decimals(chars: np.ndarray, count: int) -> np.ndarray | None:
    """Reads plain decimals as integers, which is several times faster, or gives None.

    Digits below 2**53 and the power of ten are both exact, so their quotient is rounded correctly.
    """
    if chars.max(initial=0) > ord("9"):
        return None
    digits = _parse(chars.tobytes().replace(b".", b""), np.int64, count)
    if digits is None or digits.max(initial=0) > 2**53 or digits.min(initial=0) < -(2**53):
        return None
    points, ends = np.flatnonzero(chars == ord(".")), _word_ends(chars)
    words = np.searchsorted(ends, points)
    places = np.zeros(count, np.int64)
    places[words] = ends[words] - points
    after = chars[points + 1]
    malformed = (words[1:] == words[:-1]).any() or ((after == ord("-")) | (after == ord("+"))).any()
    if malformed or places.max(initial=0) >= len(_POWERS_OF_TEN):
        return None
    return digits / _POWERS_OF_TEN[places]
