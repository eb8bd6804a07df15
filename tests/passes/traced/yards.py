"""Small scenes, and recipes of one pass, for the tests of traced light."""

import numpy as np

import sandbox
from sandbox import passes

SIZE = (64, 48)
CAMERA = sandbox.Camera((0, 2.5, 9), (0, 0.8, 0), fov=50)
_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def block(low, high, name="block", **material):
    corners = [(x, y, z) for x in (low[0], high[0]) for y in (low[1], high[1]) for z in (low[2], high[2])]
    triangles = [t for a, b, c, d in _FACES for t in ((a, b, c), (a, c, d))]
    return sandbox.Mesh(corners, triangles, sandbox.Material(**material), name=name)


def yard(*more, albedo=None, floor=None, **options):
    """Nine slabs of ground, with a low wall in view and two houses that are not."""
    grey, red = ({"diffuse": albedo or colour} for colour in ((0.5, 0.5, 0.5), (0.6, 0.2, 0.1)))
    slabs = [
        block((x, -0.2, z), (x + 8, 0, z + 8), "ground", **(floor or grey))
        for x in (-12, -4, 4)
        for z in (-12, -4, 4)
    ]
    houses = [block((x, 0, -6), (x + 3, 7, 6), "house", **red) for x in (-11, 8)]
    return sandbox.Scene([*slabs, *houses, block((-3, 0, -2), (3, 2.2, -1), "rock", **red), *more], **options)


def render(scene, frame, lighting=None, camera=CAMERA, **settings):
    settings = {"size": SIZE, "spp": 16, "bounces": 2, "denoise": False} | settings
    return sandbox.Renderer(scene, lighting, frame=frame, **settings).render(camera).linear


def ambient(**options):
    """A recipe of `traced_light` alone. An option may be a function of the shot."""

    def recipe(shot):
        made = {name: value(shot) if callable(value) else value for name, value in options.items()}
        return passes.traced_light(shot, passes.gbuffer(shot), **made)

    return recipe


def blotch_error(picture, reference, side=8):
    """The RMS difference of means over squares, in which little noise is left, over the reference's mean."""
    height, width = picture.shape[:2]
    blocks = (picture - reference).reshape(height // side, side, width // side, side, 3).mean(axis=(1, 3))
    return np.sqrt((blocks**2).mean()) / reference.mean()
