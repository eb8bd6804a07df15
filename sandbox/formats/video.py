"""Writing MP4 and GIF, a frame at a time. A file appears whole or not at all."""

import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from importlib import import_module
from itertools import chain
from pathlib import Path

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.output import check_output_path, check_picture, write_atomically
from sandbox.scene import checks

_BT709, _SRGB = 1, 13  # H.273 code points
_SHORTEST_DELAY = 2  # hundredths of a second; browsers stretch a shorter GIF frame to 10
_RARE = 48  # of the 256 colours of a GIF
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]], np.int16)


def check_video_path(path: str | os.PathLike[str]) -> Path:
    """Refuse now what would fail only after a long render. Leaves nothing on disk."""
    path = check_output_path(path, (".mp4", ".gif"))
    if path.suffix.lower() == ".mp4":
        try:
            import_module("av")
        except ImportError:
            raise InputError(
                f"cannot write {path}: MP4 needs PyAV; run `pip install 'gi-sandbox[video]'`, or write a .gif"
            ) from None
    return path


def write_video(path: str | os.PathLike[str], frames: Iterable[np.ndarray], fps: float) -> None:
    """Write (height, width, 3) uint8 sRGB frames of one size. What `frames` raises passes through."""
    path = check_video_path(path)
    fps = checks.number(fps, "fps", 0.01, 1000)
    encode = _write_mp4 if path.suffix.lower() == ".mp4" else _write_gif
    try:
        write_atomically(path, lambda temporary: encode(temporary, _checked(frames), fps))
    except _SourceError as carrier:
        error = carrier.args[0]
    else:
        return
    raise error


class _SourceError(Exception):
    """Carries a fault of the frames' maker past the handler that would blame it on the file."""


def _checked(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    shape = None
    try:
        for number, frame in enumerate(map(np.asarray, frames)):
            check_picture(frame)
            shape = shape or frame.shape
            if frame.dtype != np.uint8:
                raise InputError(f"a video is made from uint8 values, but frame {number} is {frame.dtype}")
            if frame.shape != shape:
                raise InputError(f"frame {number} has the shape {frame.shape}, but the first has {shape}")
            yield frame
    except (OSError, RuntimeError) as error:
        raise _SourceError(error) from None
    if shape is None:
        raise InputError("a video needs at least one frame")


def _write_mp4(path: Path, frames: Iterator[np.ndarray], fps: float) -> None:
    import av

    first = next(frames)
    height, width = first.shape[:2]
    padding = ((0, height % 2), (0, width % 2), (0, 0))  # 4:2:0 needs even sides
    try:
        with av.open(str(path.absolute()), "w", format="mp4", options={"movflags": "+faststart"}) as file:
            rate = Fraction(fps).limit_denominator(1001)
            stream = file.add_stream("libx264", rate, options={"crf": "18", "preset": "fast"})
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            # Untagged, a player guesses the matrix from the picture's size, and colours shift.
            codec.colorspace, codec.color_primaries, codec.color_trc = _BT709, _BT709, _SRGB
            for number, pixels in enumerate(chain([first], frames)):
                even = np.ascontiguousarray(np.pad(pixels, padding, "edge"))
                frame = av.VideoFrame.from_ndarray(even, "rgb24")
                frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG")
                frame.pts = number
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
    except av.FFmpegError as error:
        raise OSError(error.strerror) from error


def _write_gif(path: Path, frames: Iterator[np.ndarray], fps: float) -> None:
    """One palette serves all frames, so they wait on disk until the last has been seen."""
    from PIL import GifImagePlugin, Image

    counts, sizes, starts = np.zeros(64**3), [], [-_SHORTEST_DELAY]
    with tempfile.TemporaryFile(dir=path.parent) as spool, path.open("wb") as file:
        for number, pixels in enumerate(frames):
            # Times are rounded, not delays, so that the error does not add up.
            start, end = round(100 * number / fps), round(100 * (number + 1) / fps)
            if start - starts[-1] >= _SHORTEST_DELAY:
                starts.append(start)
                sizes.append(spool.write(zlib.compress(pixels.tobytes(), 1)))
                red, green, blue = (pixels.reshape(-1, 3).T >> 2).astype(np.int32)
                counts += np.bincount(red << 12 | green << 6 | blue, minlength=len(counts))
        height, width = pixels.shape[:2]
        if max(height, width) > 0xFFFF:
            raise InputError(f"a GIF is at most 65,535 pixels along a side, not {width} by {height}")
        if len(sizes) > 1 and end - starts[-1] < _SHORTEST_DELAY:
            del starts[-1], sizes[-1]
        delays = np.maximum(np.diff([*starts[1:], end]), _SHORTEST_DELAY)
        palette = Image.new("P", (width, height))
        palette.putpalette(_palette(counts))
        # An ordered dither stays put from frame to frame, where error diffusion would crawl.
        dither = (_BAYER[np.arange(height)[:, None] % 4, np.arange(width) % 4, None] - 7) // 2
        file.writelines(GifImagePlugin.getheader(palette, info={"loop": 0, "optimize": False})[0])
        spool.seek(0)
        for size, delay in zip(sizes, delays.tolist(), strict=True):
            pixels = np.frombuffer(zlib.decompress(spool.read(size)), np.uint8).reshape(height, width, 3)
            image = Image.fromarray((pixels + dither).clip(0, 255).astype(np.uint8))
            image = image.quantize(palette=palette, dither=Image.Dither.NONE)
            file.writelines(GifImagePlugin.getdata(image, duration=10 * delay))
        file.write(b";")


def _palette(counts: np.ndarray) -> list[int]:
    """From a histogram of 6-bit colours."""
    from PIL import Image

    bins = np.flatnonzero(counts)
    colours = np.column_stack([bins >> 12, bins >> 6 & 63, bins & 63])
    colours, weights = colours << 2 | colours >> 4, np.sqrt(counts[bins])
    sample = np.repeat(colours, np.ceil(weights * 100_000 / weights.sum()).astype(int), axis=0)
    common = Image.fromarray(sample.astype(np.uint8)[None]).quantize(256 - _RARE, Image.Quantize.MEDIANCUT)
    palette = list(np.reshape(common.getpalette() or [], (-1, 3)))
    # Median cut merges small, vivid things, such as a map's legend. The worst served get their own entries.
    errors = np.full(len(colours), np.inf)
    for index in range(256):
        if index == len(palette):
            palette.append(colours[np.argmax(errors * np.sqrt(weights))])
        errors = np.minimum(errors, np.square(colours - palette[index]).sum(axis=1))
    return np.ravel(palette).tolist()
