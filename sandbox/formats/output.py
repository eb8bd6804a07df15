"""Writing pictures. A file appears whole or not at all."""

import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sandbox.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image


def check_output_path(path: str | os.PathLike[str], suffixes: tuple[str, ...] = (".png", ".exr")) -> Path:
    """Refuse now what would fail only after a long render. Leaves nothing on disk."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111, Path.expanduser raises on an unknown user
    try:
        _check_target(path)
        if path.suffix.lower() not in suffixes:
            raise InputError(f"cannot write {path}: the name must end in {' or '.join(suffixes)}")
        _create_beside(_real(path)).unlink()  # permission bits do not tell of read-only mounts or quotas
    except OSError as error:
        raise _cannot_write(path, error) from error
    return path


def encode_png(rgb: np.ndarray) -> bytes:
    """The PNG file of a (height, width, 3) uint8 picture."""
    from PIL import Image

    check_picture(rgb)
    if rgb.dtype != np.uint8:
        raise InputError(f"a PNG is made from uint8 values, not {rgb.dtype}")
    encoded = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(rgb)).save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def encode_jpeg(picture: "Image") -> bytes:
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90, subsampling=0)
    return encoded.getvalue()


def write_png(path: str | os.PathLike[str], rgb: np.ndarray) -> None:
    encoded = encode_png(rgb)
    write_atomically(Path(path), lambda temporary: temporary.write_bytes(encoded))


def write_exr(path: str | os.PathLike[str], rgb: np.ndarray) -> None:
    """Write (height, width, 3) values, losslessly, as 32-bit float channels R, G and B."""
    import OpenEXR

    check_picture(rgb)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    # OpenEXR ignores strides, and would write wrong pixels from a view.
    channels = {name: np.ascontiguousarray(rgb[..., i], np.float32) for i, name in enumerate("RGB")}

    def write(temporary: Path) -> None:
        OpenEXR.File(header, channels).write(str(temporary))
        # OpenEXR drops an error in its last flush, so a disk that fills up shows only on reading back.
        with OpenEXR.File(str(temporary)) as written:
            if not written.parts:
                raise OSError("the file was cut short; the disk may be full")

    write_atomically(Path(path), write)


def check_picture(rgb: np.ndarray) -> None:
    if rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(f"a picture has the shape (height, width, 3), not {rgb.shape}")


def _check_target(path: Path) -> None:
    if "\0" in str(path):
        raise InputError(f"cannot write {str(path)!r}: not a valid file name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISREG(mode):
        raise InputError(f"cannot write {path}: it is {'a folder' if stat.S_ISDIR(mode) else 'not a file'}")
    if not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: the file is read-only")


def _real(path: Path) -> Path:
    """Where a link leads: renaming onto the link itself would replace it."""
    return Path(os.path.realpath(path))


def _create_beside(path: Path) -> Path:
    """An empty file with the usual permissions, which `tempfile` would narrow to the owner."""
    temporary = path.with_name(f".sandbox-{os.urandom(8).hex()}.tmp")
    temporary.touch(exist_ok=False)
    return temporary


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """`write` fills a temporary file, which then takes the place of `path`."""
    try:
        _check_target(path)
        target = _real(path)
        temporary = _create_beside(target)
        try:
            write(temporary)
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            with suppress(OSError):
                temporary.unlink()
    except (OSError, RuntimeError) as error:  # OpenEXR raises the second
        raise _cannot_write(path, error) from error


def _cannot_write(path: Path, error: Exception) -> InputError:
    return InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}")
