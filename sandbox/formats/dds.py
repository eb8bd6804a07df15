"""What Pillow leaves undone in DDS files."""

import numpy as np

# DXGI's sRGB BC1, BC2 and BC3 are the formats numbered one less. A material's slot decides the colour space.
_SRGB = (b"\x48\0\0\0", b"\x4b\0\0\0", b"\x4e\0\0\0")
HEADER_BYTES = 148


def is_marked_srgb(header: bytes) -> bool:
    return header[:4] == b"DDS " and header[84:88] == b"DX10" and header[128:132] in _SRGB


def unmarked(data: bytes) -> bytes:
    return data[:128] + bytes([data[128] - 1]) + data[129:]


def complete_normals(pixels: np.ndarray) -> None:
    """BC5 holds only a normal's x and y, in red and green."""
    squares = (np.arange(256) / 127.5 - 1) ** 2
    z = np.sqrt(np.maximum(1 - np.add.outer(squares, squares), 0))
    pixels[..., 2] = np.rint(127.5 * (z + 1)).astype(np.uint8)[pixels[..., 0], pixels[..., 1]]
