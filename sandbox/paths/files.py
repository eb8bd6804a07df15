"""Path files: JSON with "path": [[x, y, z], ...], and perhaps a "fov"."""

import json
import math
import os
import pathlib
import re
from collections.abc import Iterator
from itertools import islice

from sandbox.errors import InputError, json_excerpt
from sandbox.formats.images import read_file
from sandbox.limits import check_limit, memory_for
from sandbox.paths.path import FOV, FPS, Path, check_fov, check_points
from sandbox.paths.polyline import waypoints

_EXPECTED = 'a path file holds {"path": [[x, y, z], ...]}'
_DECODER = json.JSONDecoder(parse_int=float)  # an integer too large for a float becomes infinity
_BETWEEN = re.compile(r"[\s,:]*")


def read(
    file: str | os.PathLike[str],
    *,
    frames: int | None = None,
    speed: float | None = None,
    fps: float = FPS,
    fov: float | None = None,
) -> Path:
    """The file's `waypoints`. `fov` replaces the file's own. Other keys in the file are ignored."""
    if not isinstance(file, str | os.PathLike):
        raise InputError(f"expected a file's name, not {type(file).__name__}; paths.waypoints takes points")
    name = os.path.expanduser(file)  # noqa: PTH111 (Path's raises on "~name.json")
    source = pathlib.Path(name)
    encoding = json.detect_encoding(read_file(source, name, limit=4))
    check_limit("bytes of path", source.stat().st_size, name)
    try:
        with memory_for(source):
            points, own_fov = _parse(read_file(source, name).decode(encoding, "replace"))
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{name}: nested too deeply; {_EXPECTED}") from None
    return waypoints(points, frames=frames, speed=speed, fps=fps, fov=own_fov if fov is None else fov)


def _parse(text: str) -> tuple[list[list[float]], float]:
    """Any fault is a JSONDecodeError, which knows its line."""
    try:
        document = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(f"not valid JSON: {error.msg}", text, error.pos) from None
    start = len(text) - len(text.lstrip())
    if not isinstance(document, dict) or "path" not in document:
        raise json.JSONDecodeError(f'there is no "path"; {_EXPECTED}', text, start)
    members = list(_members(text, start))
    places = {
        _DECODER.raw_decode(text, key)[0]: at for key, at in zip(members[::2], members[1::2], strict=True)
    }
    points, fov = document["path"], document.get("fov")
    if not isinstance(points, list) or not points:
        raise json.JSONDecodeError(
            f'"path" must list points, not {json_excerpt(points)}', text, places["path"]
        )
    for index, point in enumerate(points):
        if fault := _fault(point, f"point {index + 1}"):
            raise json.JSONDecodeError(fault, text, next(islice(_members(text, places["path"]), index, None)))
    try:
        if not isinstance(fov, float | None):
            raise InputError(f'"fov" must be a number of degrees, not {json_excerpt(fov)}')
        return points, FOV if fov is None else check_fov(fov)
    except InputError as error:
        raise json.JSONDecodeError(str(error), text, places["fov"]) from None


def _fault(point: object, what: str) -> str | None:
    if not isinstance(point, list) or len(point) != 3 or not all(isinstance(x, float) for x in point):
        return f"{what} must be three numbers, [x, y, z], not {json_excerpt(point)}"
    if not all(map(math.isfinite, point)):
        return f"{what} must be finite, not {json_excerpt(point)}"
    try:
        check_points(point, what, (3,))
    except InputError as error:
        return str(error)
    return None


def _members(text: str, start: int) -> Iterator[int]:
    """Where each item of the valid array at `start` begins; for an object, each key and each value."""
    at = start + 1
    while (gap := _BETWEEN.match(text, at)) and text[gap.end()] not in "]}":
        yield gap.end()
        at = _DECODER.raw_decode(text, gap.end())[1]
