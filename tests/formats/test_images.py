import io
import os
import struct

import numpy as np
import OpenEXR
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from sandbox.errors import InputError
from sandbox.formats.images import check_texels, read_pixels, read_radiance
from sandbox.limits import LimitError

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


def dds(dxgi_format, blocks, width=4, height=4):
    layout = struct.pack("<2I4s5I", 32, 4, b"DX10", *[0] * 5)
    sizes = struct.pack("<7I44x", 124, 0x1007, height, width, 0, 0, 0)
    return b"DDS " + sizes + layout + bytes(20) + struct.pack("<5I", dxgi_format, 3, 0, 1, 0) + blocks


RED_BC1 = struct.pack("<2HI", 0xF800, 0, 0)
# Mode 6: seven bits for each channel of each of two ends. Every index is 0, for the first end.
BC7 = (1 << 6 | 100 << 7 | 50 << 21 | 25 << 35 | 64 << 49).to_bytes(16, "little")


@pytest.mark.parametrize(
    "dxgi_format, block, expected",
    [
        *[(number, RED_BC1, (255, 0, 0, 255)) for number in (71, 72)],
        *[(number, b"\x22" * 8 + RED_BC1, (255, 0, 0, 34)) for number in (74, 75)],
        *[(number, b"\x50" + bytes(7) + RED_BC1, (255, 0, 0, 80)) for number in (77, 78)],
        (80, b"\x50" + bytes(7), (80, 80, 80, 255)),
        (83, bytes([204, *[0] * 7, 128, *[0] * 7]), (204, 128, 229, 255)),  # the normal (0.6, 0, 0.8)
        *[(number, BC7, (200, 100, 50, 128)) for number in (98, 99)],
    ],
)
def test_compressed_dds_is_found_by_content(dxgi_format, block, expected, tmp_path):
    (tmp_path / "misnamed.png").write_bytes(dds(dxgi_format, block))
    for source in (dds(dxgi_format, block), tmp_path / "misnamed.png"):
        assert np.array_equal(read_pixels(source, "x"), np.full((4, 4, 4), expected))
    with pytest.raises(InputError, match="wood: cannot decode"):
        read_pixels(dds(dxgi_format, block[:-1]), "wood")


def test_limits_are_applied_to_headers():
    with pytest.raises(LimitError, match="wood has 16,385 pixels along a side"):
        read_pixels(dds(71, b"", 4, 16385), "wood")
    largest = dict.fromkeys("abcd", dds(71, b"", 16384, 16384))
    check_texels(largest | {"broken": b"no image"}, "town")
    with pytest.raises(LimitError, match="town has 1,073,741,840 texels"):
        check_texels(largest | {"e": dds(71, b"")}, "town")


def test_sky_maps_have_the_limit_of_textures(tmp_path):
    save_exr(tmp_path / "sky.exr", Y=np.ones((1, 20000), np.float16))
    (tmp_path / "sky.hdr").write_bytes(HEADER + b"-Y 20000 +X 8\n")
    (tmp_path / "sky.dds").write_bytes(dds(71, b"", 20000))
    for path in tmp_path.iterdir():
        with pytest.raises(LimitError, match=f"{path.name} has 20,000 pixels"):
            read_radiance(path)


def test_a_dds_sky_is_read_unless_it_would_lose_its_range(tmp_path):
    (tmp_path / "sky.dds").write_bytes(dds(72, RED_BC1))
    assert (read_radiance(tmp_path / "sky.dds") == (1, 0, 0)).all()
    (tmp_path / "sky.dds").write_bytes(dds(95, bytes(16)))
    with pytest.raises(InputError, match="BC6H"):
        read_radiance(tmp_path / "sky.dds")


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
