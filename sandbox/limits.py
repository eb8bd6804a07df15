"""The most that a scene file may ask for. Readers refuse more before they allocate it."""

from sandbox.errors import InputError

LIMITS = {
    "triangles": 100_000_000,  # of all meshes, each counted once
    "vertices": 300_000_000,
    "instances": 10_000_000,
    "levels of nodes": 10_000,
    "pixels along a side of a texture": 16_384,
    "texels": 2**30,  # of all a scene's images
    "lights": 100_000,
}


def check_limit(what: str, count: int, where: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{where} has {count:,} {what}, and the limit is {LIMITS[what]:,}")
