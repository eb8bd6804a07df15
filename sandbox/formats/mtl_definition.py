"""The statements of one `newmtl`, read as numbers and colours on demand."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.obj_text import quoted
from sandbox.limits import LARGEST_NUMBER

_XYZ_TO_RGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


@dataclass(frozen=True)
class Definition:
    name: str
    path: Path
    from_blender: bool  # which gives Ka, Ks, Ns and some maps meanings of its own
    statements: dict[str, tuple[int, str]]  # keyword in lower case -> line, the rest of it

    def place(self, keyword: str) -> str:
        return f"{self.path}, line {self.statements[keyword][0]}"

    def warn(self, keyword: str, message: str) -> None:
        warnings.warn(f"{self.place(keyword)}: {message}", SceneWarning, stacklevel=2)

    def number(self, keyword: str) -> float | None:
        if keyword not in self.statements:
            return None
        words = [word for word in self.statements[keyword][1].split() if word != "-halo"]
        values = self._numbers(keyword, words)
        return sum(values) / len(values)  # some exporters write Tr as a colour

    def colour(self, keyword: str) -> np.ndarray | None:
        if keyword not in self.statements:
            return None
        words = self.statements[keyword][1].split()
        if words[:1] == ["spectral"]:
            self.warn(keyword, "spectral colours are not read; the default is used")
            return None
        xyz = words[:1] == ["xyz"]
        values = self._numbers(keyword, words[xyz:])
        if len(values) == 2:
            raise InputError(f"{self.place(keyword)}: a colour needs 1 or 3 numbers, not 2")
        colour = np.broadcast_to(values[:3], 3)
        return np.maximum(_XYZ_TO_RGB @ colour if xyz else colour, 0)

    def _numbers(self, keyword: str, words: list[str]) -> list[float]:
        if not words:
            raise InputError(f"{self.place(keyword)}: a number is missing")
        for word in words:
            if not is_number(word):
                raise InputError(f"{self.place(keyword)}: {quoted(word)} is not a finite number")
        return [to_number(word) for word in words]


def to_number(word: str) -> float:
    return max(-LARGEST_NUMBER, min(float(word), LARGEST_NUMBER))


def is_number(word: str) -> bool:
    try:
        return "_" not in word and math.isfinite(float(word))
    except ValueError:
        return False
