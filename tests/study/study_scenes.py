"""Small studies, and scenes whose bias is known."""

import numpy as np
from pandas.testing import assert_frame_equal

import sandbox
from sandbox import ABSENT, Lighting, Material, Scene, paths
from tests.lighting.light_scenes import (
    FROM_ABOVE,
    WHITE_SKY,
    box,
    floor,
    floor_points,
    polygon_irradiance,
    quad,
    rectangle,
)
from tests.oracles import affine

BLACK, GREY = Material(diffuse=0), Material(diffuse=0.6)
ROOF = rectangle(-0.2, 1.5, -1, 1, 0.7)
STILL = paths.Path(FROM_ABOVE)
SIZE = (24, 24)


def roofed():
    """A black roof over part of the sky. Without it, the floor shows its albedo."""
    return Scene([floor(), quad(ROOF, BLACK)], instance_names=["floor", "roof"])


def roof_bias(size=SIZE):
    hidden = polygon_irradiance(floor_points(size=size), ROOF) / np.pi
    return np.sqrt((hidden**2).mean()) / (1 - hidden).mean()


def only(*kept):
    return lambda view: np.where(np.isin(view.instances, kept), 0, ABSENT)


def compare(scene, policies, path=STILL, **options):
    defaults = {"lighting": WHITE_SKY, "size": SIZE, "bounces": 1, "progress": False}
    return sandbox.compare(scene, policies, path, **defaults | options)


def street():
    """Towers every 10 m, on both sides of -Z."""
    places = [affine(1, (x, 4, -10 * row)) for row in range(8) for x in (-5, 5)]
    meshes = [floor(GREY, half=90), box(GREY, half=(2, 4, 3))]
    return Scene(meshes, [0] + [1] * 16, [np.eye(4), *places], ["ground", *(f"tower {n}" for n in range(16))])


def down_the_street(policies, frames=6, **options):
    path = options.pop("path", None) or paths.waypoints(
        [(0, 1.6, 4), (0, 1.6, -2 * frames + 7)], frames=frames
    )
    return compare(
        street(), policies, path, **{"lighting": Lighting(), "size": (32, 18), "hysteresis": 0} | options
    )


def without_times(table):
    return table.filter(regex="^(?!.*_seconds$)")


def assert_same_figures(first, second):
    """To the last bit, pictures too."""
    for tables in (
        (first.table, second.table),
        (first.frames, second.frames),
        (first.blame(), second.blame()),
    ):
        assert_frame_equal(*map(without_times, tables), check_exact=True)
    for name in first.finished["policy"]:
        assert first.snapshots(name) == second.snapshots(name)
