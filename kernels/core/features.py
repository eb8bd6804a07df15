"""What a variant of the shading kernels is compiled with. It has no code for the rest."""

from enum import Flag, auto


class Features(Flag):
    NORMALS = auto()
    COLOURS = auto()  # of vertices
    TEXTURES = auto()
    NORMAL_MAPS = auto()
    ALPHA_TESTS = auto()
    GLASS = auto()
    UNLIT = auto()


EVERYTHING = ~Features(0)


def has(features: Features, one: Features) -> bool:
    """For `ti.static`."""
    return one in features
