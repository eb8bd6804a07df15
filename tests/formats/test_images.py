import io
import os

import numpy as np
import OpenEXR
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from sandbox.errors import InputError
from sandbox.formats.images import read_pixels, read_radiance

RGBA = np.random.default_rng(0).integers(0, 256, (5, 7, 4), dtype=np.uint8)


def encoded(image, format="PNG", **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


@pytest.mark.parametrize(
    "format, options",
    [("PNG", {}), ("TGA", {}), ("TGA", {"rle": True, "orientation": 1}), ("TIFF", {}), ("DDS", {})],
)
def test_lossless_formats_read_exactly_from_bytes_and_files(format, options, tmp_path):
    data = encoded(Image.fromarray(RGBA), format, **options)
    (tmp_path / "misnamed.jpg").write_bytes(data)
    assert np.array_equal(read_pixels(data, "x"), RGBA)
    assert np.array_equal(read_pixels(tmp_path / "misnamed.jpg", "x"), RGBA)


def palette_image():
    image = Image.new("P", (2, 2), 1)
    image.putpalette([0, 0, 0, 10, 20, 30])
    return image


@pytest.mark.parametrize(
    "image, format, options, expected",
    [
        (Image.new("1", (2, 2), 1), "PNG", {}, (255, 255, 255, 255)),
        (Image.new("L", (2, 2), 90), "PNG", {}, (90, 90, 90, 255)),
        (Image.new("LA", (2, 2), (90, 7)), "PNG", {}, (90, 90, 90, 7)),
        (palette_image(), "PNG", {"transparency": bytes([255, 40])}, (10, 20, 30, 40)),
        (Image.new("I;16", (2, 2), 100 * 257), "PNG", {}, (100, 100, 100, 255)),
        (Image.new("I;16", (2, 2), 257), "PNG", {"transparency": 257}, (1, 1, 1, 0)),
        (Image.new("F", (2, 2), 0.2), "TIFF", {}, (51, 51, 51, 255)),
        (Image.new("RGB", (2, 2), (9, 8, 7)), "BMP", {}, (9, 8, 7, 255)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", {"quality": 100}, (255, 0, 0, 255)),
    ],
)
def test_every_mode_becomes_rgba(image, format, options, expected):
    pixels = read_pixels(encoded(image, format, **options), "x")
    assert pixels.dtype == np.uint8 and pixels.shape == (image.height, image.width, 4)
    assert (pixels == expected).all()


@pytest.mark.parametrize("data", [b"", b"not an image at all", encoded(Image.fromarray(RGBA))[:80]])
def test_a_broken_image_is_named(data):
    with pytest.raises(InputError, match="wood"):
        read_pixels(data, "wood")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_only_regular_files_are_read(tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    for name, cause in [("pipe.png", "not a regular"), (".", "not a regular"), ("absent", "No such file")]:
        with pytest.raises(InputError, match=f"wood: {cause}"):
            read_pixels(tmp_path / name, "wood")


def test_an_ordinary_image_is_decoded_from_srgb(tmp_path):
    Image.new("RGB", (4, 2), (255, 188, 10)).save(tmp_path / "sky.png")
    radiance = read_radiance(tmp_path / "sky.png")
    assert radiance.dtype == np.float32 and radiance.shape == (2, 4, 3)
    assert np.allclose(radiance, (1, 0.50289, 0.003035), rtol=1e-3)


def save_exr(path, **channels):
    OpenEXR.File({"type": OpenEXR.scanlineimage}, channels).write(str(path))
    return path


def test_exr_in_colour_and_in_grey(tmp_path):
    plane = np.array([[0.5, 3000, -0.01]], np.float16)
    kept = plane.clip(0)
    colour = read_radiance(save_exr(tmp_path / "c.exr", R=plane, G=plane * 2, B=plane * 4, A=plane))
    assert colour.dtype == np.float32 and np.array_equal(colour, np.dstack([kept, kept * 2, kept * 4]))
    assert np.array_equal(read_radiance(save_exr(tmp_path / "y.exr", Y=plane)), np.dstack([kept] * 3))


def test_unusable_exr_files_are_refused(tmp_path):
    plane = np.array([[1, np.inf]], np.float32)
    with pytest.raises(InputError, match="x=1, y=0"):
        read_radiance(save_exr(tmp_path / "a.exr", Y=plane))
    with pytest.raises(InputError, match="has Z"):
        read_radiance(save_exr(tmp_path / "b.exr", Z=plane))
    for length in (40, -4):
        (tmp_path / "cut.exr").write_bytes((tmp_path / "a.exr").read_bytes()[:length])
        with pytest.raises(InputError, match=r"cut\.exr"):
            read_radiance(tmp_path / "cut.exr")


HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
RUN_LENGTH_ROW = bytes([2, 2, 0, 8, 136, 128, 8, *range(8), 132, 0, 132, 64, 136, 137])


def test_hdr_rows_flat_and_run_length_coded(tmp_path):
    (tmp_path / "sky.hdr").write_bytes(HEADER + b"+Y 2 +X 8\n" + RUN_LENGTH_ROW + bytes([9, 9, 9, 0] * 8))
    top, bottom = read_radiance(tmp_path / "sky.hdr")
    assert not top.any()
    assert np.array_equal(bottom.T, [[256] * 8, range(0, 16, 2), [0] * 4 + [128] * 4])


def test_hdr_agrees_with_mitsuba(tmp_path):
    mitsuba = pytest.importorskip("mitsuba")
    sky = np.exp(np.random.default_rng(1).normal(0, 3, (16, 300, 3))).astype(np.float32)
    sky[:, 50:250] = 7
    mitsuba.set_variant("scalar_rgb")
    mitsuba.Bitmap(sky).write(str(tmp_path / "sky.hdr"))
    assert np.array_equal(read_radiance(tmp_path / "sky.hdr"), mitsuba.Bitmap(str(tmp_path / "sky.hdr")))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(cut=st.integers(0, len(HEADER) + 10 + 2 * len(RUN_LENGTH_ROW) - 1))
def test_a_cut_hdr_is_refused(cut, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "cut.hdr"
    path.write_bytes((HEADER + b"-Y 2 +X 8\n" + RUN_LENGTH_ROW * 2)[:cut])
    with pytest.raises(InputError, match=r"cut\.hdr"):
        read_radiance(path)
