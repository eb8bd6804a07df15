"""Reading images: 8-bit textures, and linear radiance for sky maps."""

import io
import re
import stat
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sandbox.errors import InputError
from sandbox.formats import dds
from sandbox.limits import LimitError, check_limit, check_memory, memory_for
from sandbox.scene.maths import from_srgb

if TYPE_CHECKING:
    from PIL.Image import Image

# Listed because Pillow hands some other formats to outside programs. TGA has no signature, so it is last.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "WEBP", "TIFF", "DDS", "PPM", "PSD", "TGA")
_EXR_SIGNATURE = b"\x76\x2f\x31\x01"


def read_file(path: Path, name: str, limit: int = -1) -> bytes:
    """The bytes of a regular file, or its first `limit`. A pipe or a device could block for ever."""
    data = b""
    try:
        status = path.stat()
        regular = stat.S_ISREG(status.st_mode)
        if regular and status.st_size:  # the system's endless files, as in /proc, pass for empty regular ones
            with path.open("rb") as file:
                data = file.read(limit)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except ValueError as error:
        raise InputError(f"{name}: not a valid file name") from error
    if not regular:
        raise InputError(f"{name}: not a regular file")
    if not data:
        raise InputError(f"{name}: the file is empty")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name}: a Git LFS pointer, not the file itself; run `git lfs pull`")
    return data


def read_pixels(source: Path | bytes, name: str) -> np.ndarray:
    """An image as (height, width, 4) uint8, top row first, with no change of colour space."""
    with _opened(source, name) as image:
        return _pixels(image)


def check_texels(sources: Mapping[str, Path | bytes], where: str) -> None:
    """Refuses a scene's images, given by name, from their headers. Unreadable ones count as none."""
    total = 0
    for name, source in sources.items():
        try:
            with _opened(source, name) as image:
                total += image.width * image.height
        except LimitError:
            raise
        except InputError:
            continue
    check_limit("texels", total, where)
    check_memory(4 * total, f"the images of {where}")


def read_radiance(path: Path) -> np.ndarray:
    """An EXR, a Radiance .hdr or an sRGB image as (height, width, 3) float32 linear RGB, top row first."""
    with memory_for(path):
        return _radiance(path)


def _radiance(path: Path) -> np.ndarray:
    name = str(path)
    signature = read_file(path, name, limit=64)
    if signature.startswith(_EXR_SIGNATURE):
        radiance = _read_exr(path)
    elif signature.startswith(b"#?"):
        radiance = _read_rgbe(read_file(path, name), name)
    else:
        with _opened(path, name) as image:
            if _block_format(image).startswith("BC6H"):
                raise InputError(f"{name}: BC6H would lose its range above 1; convert the sky to EXR")
            radiance = _linear(image)
    if not np.isfinite(radiance).all():
        row, column, _ = np.argwhere(~np.isfinite(radiance))[0]
        raise InputError(f"{name}: the pixel at x={column}, y={row} is NaN or infinite")
    # Lossy compression and gamut conversion leave slightly negative values in real sky maps.
    return np.maximum(radiance, 0, dtype=np.float32, order="C")


def _check_sides(name: str, *sides: int) -> None:
    check_limit("pixels along a side of a texture", max(sides), name)


@contextmanager
def _opened(source: Path | bytes, name: str) -> Iterator["Image"]:
    """The image, of which only the header is read. Faults in decoding it are named too."""
    from PIL import Image, UnidentifiedImageError

    if dds.is_marked_srgb(source if isinstance(source, bytes) else read_file(source, name, dds.HEADER_BYTES)):
        source = dds.unmarked(source if isinstance(source, bytes) else read_file(source, name))
    pillows_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # it is below ours
    size = "its"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about metadata
            file = io.BytesIO(source) if isinstance(source, bytes) else source
            with Image.open(file, formats=_FORMATS) as image:
                _check_sides(name, *image.size)
                size = f"{image.width:,} x {image.height:,}"
                yield image
    except InputError:
        raise
    except MemoryError:
        raise MemoryError(f"{name}: no room to decode {size} pixels") from None
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image in a known format ({', '.join(_FORMATS)})") from error
    except Exception as error:  # Pillow's decoders raise a dozen types on damaged data
        raise InputError(f"{name}: cannot decode the image: {error}") from error
    finally:
        Image.MAX_IMAGE_PIXELS = pillows_limit


def _block_format(image: "Image") -> str:
    return getattr(image, "pixel_format", "")


def _pixels(image: "Image") -> np.ndarray:
    if not _is_deep_grey(image):
        pixels = np.array(image if image.mode == "RGBA" else image.convert("RGBA"))
        if _block_format(image).startswith("BC5"):
            dds.complete_normals(pixels)
        return pixels
    pixels = np.full((image.height, image.width, 4), 255, np.uint8)
    pixels[..., :3] = np.rint(255 * np.nan_to_num(_deep_grey(image)).clip(0, 1))[..., None]
    if "transparency" in image.info:
        pixels[np.asarray(image) == image.info["transparency"], 3] = 0
    return pixels


def _is_deep_grey(image: "Image") -> bool:
    """Pillow clips these modes to 8 bits instead of scaling them."""
    return image.mode == "F" or image.mode.startswith("I")


def _deep_grey(image: "Image") -> np.ndarray:
    return np.asarray(image).astype(np.float32) / (1 if image.mode == "F" else 65535)


def _linear(image: "Image") -> np.ndarray:
    if not _is_deep_grey(image):
        return from_srgb(np.arange(256, dtype=np.float32) / 255)[_pixels(image)[..., :3]]
    grey = _deep_grey(image)
    return np.dstack([grey if image.mode == "F" else from_srgb(grey.clip(0, 1))] * 3)


def _read_exr(path: Path) -> np.ndarray:
    import OpenEXR

    try:
        with OpenEXR.File(str(path), header_only=True) as file:
            for part in file.parts:
                low, high = np.array(part.header["dataWindow"], np.int64)
                _check_sides(str(path), *(high - low + 1).tolist())
        with OpenEXR.File(str(path), separate_channels=True) as file:
            channels = {name: channel.pixels for name, channel in file.channels().items()}
    except (LimitError, MemoryError):
        raise
    except Exception as error:  # the binding's exception types vary with its version
        raise InputError(f"{path}: the EXR file is damaged or cut short") from error
    names = "YYY" if set(channels) in ({"Y"}, {"Y", "A"}) else "RGB"
    if not set(names) <= set(channels):
        raise InputError(f"{path}: needs channels R, G and B, or Y alone, but has {', '.join(channels)}")
    planes = [channels[name] for name in names]
    if any(plane.dtype.kind not in "fu" or plane.shape != planes[0].shape for plane in planes):
        raise InputError(f"{path}: deep and subsampled EXR channels are not supported")
    return np.dstack(planes).astype(np.float32, copy=False)


def _read_rgbe(data: bytes, name: str) -> np.ndarray:
    """Like Mitsuba, this ignores the header's EXPOSURE and adds no half step to the mantissas."""
    size = re.search(rb"\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9})\r?\n", data[:65536])
    if not size or not int(size[2]) or not int(size[4]):
        raise InputError(f"{name}: the Radiance header has no size line of the form '-Y height +X width'")
    if b"32-bit_rle_xyze" in data[: size.start()]:
        raise InputError(f"{name}: Radiance files in XYZ colour are not supported")
    height, width, at = int(size[2]), int(size[4]), size.end()
    _check_sides(name, height, width)
    rows = []
    for row in range(height):
        try:
            pixels, at = _rgbe_row(data, at, width)
        except (IndexError, ValueError) as error:
            raise InputError(f"{name}: row {row} of {height} is damaged or cut short") from error
        rows.append(pixels)
    rgbe = np.stack(rows)[:: 1 if size[1] == b"-" else -1, :: 1 if size[3] == b"+" else -1]
    scales = np.ldexp(1.0, np.arange(256) - 136).astype(np.float32)
    scales[0] = 0
    return rgbe[..., :3] * scales[rgbe[..., 3:]]


def _rgbe_row(data: bytes, at: int, width: int) -> tuple[np.ndarray, int]:
    """One row as (width, 4) bytes, and where the next begins. Rows are flat, or run-length coded by plane."""
    if not 8 <= width < 32768 or data[at : at + 4] != bytes((2, 2, width >> 8, width & 255)):
        pixels = np.frombuffer(data, np.uint8, 4 * width, at).reshape(width, 4)
        if (pixels[:, :3] == 1).all(axis=1).any():
            raise ValueError("the run-length code of before 1991")
        return pixels, at + 4 * width
    at += 4
    planes = bytearray()
    while len(planes) < 4 * width:
        count = data[at]
        if count > 128:
            planes += data[at + 1 : at + 2] * (count - 128)
            at += 2
        else:
            planes += data[at + 1 : at + 1 + count]
            at += 1 + count
    return np.frombuffer(planes, np.uint8).reshape(4, width).T, at
