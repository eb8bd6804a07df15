"""MTL's texture statements: their options, their images, and images derived from those."""

import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.images import check_texels, read_pixels
from sandbox.formats.mtl_definition import Definition, is_number, to_number
from sandbox.formats.obj_text import quoted
from sandbox.formats.references import find_file
from sandbox.scene.material import Texture, Wrap

Result = TypeVar("Result")

_NUMBER_OPTIONS = {"-s": 3, "-o": 3, "-t": 3, "-mm": 2, "-bm": 1, "-boost": 1, "-texres": 1}
_WORD_OPTIONS = ("-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace")
_READ = re.compile(r"map_(kd|ke|d|pr|pm|bump|norm|kn)|bump|norm")
_READ_FROM_BLENDER = ("map_ns", "map_refl", "refl")
_BUMP_HEIGHT = 4  # texels from black to white; the format gives heights no unit


@dataclass(frozen=True)
class Map:
    texture: Texture
    strength: float  # -bm
    channel: str  # -imfchan


class Images:
    """Reads each image once and derives from it once, so that materials share their pixels."""

    def __init__(self, obj: Path, definitions: Sequence[Definition]) -> None:
        self._found: dict[tuple[Path, str], Path | None] = {}
        for definition in definitions:
            for keyword in definition.statements:
                if _READ.fullmatch(keyword) or (definition.from_blender and keyword in _READ_FROM_BLENDER):
                    folder, reference = key = definition.path.parent, _split_options(definition, keyword)[0]
                    if key not in self._found:
                        self._found[key] = find_file(reference, [folder, obj.parent])
        paths = [path.resolve() for path in self._found.values() if path]
        check_texels({str(path): path for path in paths}, str(obj))
        self._named: dict[tuple[Path, str], tuple[str, np.ndarray] | None] = {}
        self._pixels: dict[Path, np.ndarray] = {}
        self._derived: dict[tuple, tuple[Any, tuple]] = {}

    def read(self, definition: Definition, *keywords: str) -> Map | None:
        """The map of the first of these statements that the material has."""
        keyword = next((keyword for keyword in keywords if keyword in definition.statements), None)
        if keyword is None:
            return None
        reference, numbers, words = _split_options(definition, keyword)
        key = (definition.path.parent, reference)
        if reference and key not in self._named:
            self._named[key] = self._load(definition, keyword, reference)
        image = self._named.get(key)
        if image is None:
            return None
        scale_u, scale_v, *_ = *numbers.get("-s", []), 1, 1
        shift_u, shift_v, *_ = *numbers.get("-o", []), 0, 0
        transform = (scale_u, 0, shift_u, 0, scale_v, 1 - scale_v - shift_v)  # our v runs downwards
        wrap: Wrap = "clamp" if words.get("-clamp") == "on" else "repeat"
        texture = Texture(image[1], image[0], (wrap, wrap), uv_transform=transform)
        return Map(texture, numbers.get("-bm", [1.0])[0], words.get("-imfchan", ""))

    def _load(self, definition: Definition, keyword: str, reference: str) -> tuple[str, np.ndarray] | None:
        path = self._found[definition.path.parent, reference]
        if path is None:
            definition.warn(keyword, f"texture '{reference[:1000]}' was not found, and is left out")
            return None
        name, real = Path(os.path.normpath(path)).as_posix(), path.resolve()
        if real not in self._pixels:
            try:
                self._pixels[real] = read_pixels(path, name)
            except InputError as error:
                definition.warn(keyword, f"{error}; the texture is left out")
                return None
        return name, self._pixels[real]

    def derive(self, function: Callable[..., Result], *arguments: np.ndarray | str | None) -> Result:
        key = (function, *(id(a) if isinstance(a, np.ndarray) else a for a in arguments))
        if key not in self._derived:
            self._derived[key] = (function(*arguments), arguments)  # kept alive, so that no id is reused
        return self._derived[key][0]

    def convert(self, texture: Texture, function: Callable[..., np.ndarray], *arguments: str) -> Texture:
        return replace(texture, pixels=self.derive(function, texture.pixels, *arguments))


def _split_options(
    definition: Definition, keyword: str
) -> tuple[str, dict[str, list[float]], dict[str, str]]:
    """Options come before or after the file's name, which may hold spaces."""
    text = definition.statements[keyword][1]
    left = deque(re.finditer(r"\S+", text))
    name, numbers, words = [], dict[str, list[float]](), {}
    while left:
        match = left.popleft()
        option = match[0].lower()
        if option in _WORD_OPTIONS and left:
            words[option] = left.popleft()[0].lower()
        elif option in _NUMBER_OPTIONS:
            values = numbers[option] = []
            while left and len(values) < _NUMBER_OPTIONS[option] and is_number(left[0][0]):
                values.append(to_number(left.popleft()[0]))
            if not values:
                raise InputError(f"{definition.place(keyword)}: {option} needs a number in {quoted(text)}")
        else:
            name.append(match)
    return text[name[0].start() : name[-1].end()] if name else "", numbers, words


def alpha_range(pixels: np.ndarray) -> tuple[int, int]:
    return int(pixels[..., 3].min()), int(pixels[..., 3].max())


def without_alpha(pixels: np.ndarray) -> np.ndarray:
    return pixels | np.array([0, 0, 0, 255], np.uint8)


def one_channel(pixels: np.ndarray, channel: str) -> np.ndarray:
    """(height, width) uint8, for a letter of -imfchan: r, g, b, m for alpha, and otherwise luminance."""
    if channel in ("r", "g", "b", "m"):
        return pixels[..., "rgbm".index(channel)]
    return (pixels[..., :3] @ np.array([54, 183, 19], np.uint16) >> 8).astype(np.uint8)


def grey_image(pixels: np.ndarray, channel: str) -> np.ndarray:
    return Texture(one_channel(pixels, channel)).pixels


def same_alpha(diffuse: np.ndarray, opacity: np.ndarray, channel: str) -> bool:
    return np.array_equal(diffuse[..., 3], one_channel(opacity, channel))


def metal_rough_image(roughness: np.ndarray | None, metallic: np.ndarray | None) -> np.ndarray:
    """Packs two grey maps as glTF does, at the larger one's size."""
    height, width, _ = np.max([image.shape for image in (roughness, metallic) if image is not None], axis=0)
    packed = np.full((height, width, 4), 255, np.uint8)
    for channel, image in ((1, roughness), (2, metallic)):
        if image is not None:
            rows = np.arange(height) * image.shape[0] // height
            packed[..., channel] = image[rows[:, None], np.arange(width) * image.shape[1] // width, 0]
    return packed


def bump_normals(pixels: np.ndarray, channel: str) -> np.ndarray:
    """Exporters put both normal maps and height maps under `bump`. A normal map is blue on average."""
    red, green, blue = (pixels[..., k].mean() for k in range(3))
    if not channel and abs(red - 128) < 40 and abs(green - 128) < 40 and blue > max(red, green) + 40:
        return pixels
    heights = one_channel(pixels, channel) * np.float32(_BUMP_HEIGHT / 255)
    x = (np.roll(heights, 1, axis=1) - np.roll(heights, -1, axis=1)) / 2
    y = (np.roll(heights, -1, axis=0) - np.roll(heights, 1, axis=0)) / 2  # towards the top of the image
    z = 1 / np.sqrt(1 + x * x + y * y)
    normals = np.full(pixels.shape, 255, np.uint8)
    for k, component in enumerate((x * z, y * z, z)):
        normals[..., k] = np.rint(127.5 * (component + 1))
    return normals
