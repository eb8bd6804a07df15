"""A street with the seven faults, and the same without them. Both have innocent things that look alike."""

from dataclasses import dataclass, replace

import numpy as np

import sandbox
from sandbox import Lighting, Material, Mesh, Pose, Rig, Scene, paths
from tests.oracles import affine, closed_cube, closed_sphere, grid_triangles

FRAMES, START, END = 8, 12.0, -9.0
PATH = paths.waypoints([(0, 1.6, START), (0, 1.6, END)], frames=FRAMES)
QUICK = {"lighting": Lighting(), "size": (96, 54), "view_size": (160, 90), "hysteresis": 0}
ONE_SIDED = Material(two_sided=False)


def cube(cells=1, **more):
    return Mesh(*closed_cube(cells), **more)


def ball(cells):
    return Mesh(*closed_sphere(cells))


def land():
    x, z = (side.ravel() for side in np.meshgrid(*[np.linspace(-60, 60, 13)] * 2))
    return Mesh(
        np.stack([x, 0.002 * x**2, z], axis=1), grid_triangles(12, 12)[:, ::-1], Material(diffuse=0.4)
    )


def card():
    """Its front faces +Z."""
    return Mesh([[-1, 0, 0], [1, 0, 0], [1, 1, 0], [-1, 1, 0]], [[0, 1, 2], [0, 2, 3]], ONE_SIDED)


def skinned(cells, parts=("body", "head"), joints=lambda points: points[:, 1] > 1.45):
    """A figure 1.8 m high. Joint 0 stands still, 1 nods, and 2 belongs to something far off."""
    shapes = {"body": ((0.25, 0.75, 0.15), (0, 0.75, 0)), "head": ((0.13, 0.15, 0.13), (0, 1.65, 0))}
    points, triangles = closed_cube(cells)
    triangles = np.vstack([triangles + len(points) * nth for nth in range(len(parts))])
    points = np.vstack([points * shapes[part][0] + shapes[part][1] for part in parts])
    rig = Rig(points, joints=joints(points).astype(int)[:, None], shares=np.ones((len(points), 1)))
    return Mesh(points, triangles, rig=rig)


def figure(ray_mesh):
    return replace(skinned(3), ray_mesh=ray_mesh)


@dataclass(frozen=True)
class Acting:
    instances: tuple  # these go with the player

    def pose(self, time, eye):
        z = START + (END - START) * time * PATH.fps / (FRAMES - 1)
        joints = [np.eye(4), affine(1, (0.2 * time, 0, 0)), affine(1, (6 * time, 0, 0))]
        followers = [affine((0.3, 0.04, 0.08), (0.1, 0.1, z))] * len(self.instances)
        return Pose(np.reshape(followers, (-1, 4, 4)), joints)


def _innocent():
    house, wall = cube(2), card()
    return [
        ("field", land(), affine()),
        *((f"house {n}", house, affine((3, 3, 4), (x, 3, z))) for n, (x, z) in enumerate(_HOUSES)),
        ("house behind the player", cube(), affine((8, 4, 1), (0, 4, 16))),
        ("half sunk rock", ball(3), affine(1, (-3, -0.4, -4))),
        ("doormat", cube(), affine((0.7, 0.02, 0.7), (0, 0.02, 3))),
        ("fine statue", ball(8), affine(0.6, (2.5, 0.6, -12))),
        ("hoarding", wall, affine((3, 3, 1), (-4, 0, -16))),
        ("hoarding behind the player", wall, affine((-2, 3, -1), (3, 0, 14))),
        ("fountain", ball(6), affine(1, (3, 1, 0)), {"traced": False}),
        ("fountain's stand-in", ball(1), affine(1.1, (3, 1, 0)), {"drawn": False}),
        ("guard", figure(skinned(1)), affine(1, (-2, 0, 4))),
        ("porter's body", skinned(2, ["body"]), affine(1, (2, 0, 6))),
        ("porter's head", skinned(2, ["head"]), affine(1, (2, 0, 6))),
    ]


_HOUSES = [(-8, 6), (8, 4), (-8, -6), (8, -8)]


def _faulty():
    switch, jar = ball(7), ball(2)
    stretched = skinned(1, joints=lambda points: 2 * ((points[:, 1] > 1.7) & (points[:, 0] > 0)))
    split = skinned(1, joints=lambda points: 2 * (np.arange(len(points)) >= 8))
    return {
        "buried": [
            ("debug cube", cube(4), affine(1, (0.5, -3, -2))),
            ("debug sphere", ball(4), affine(1, (40, 1, 20))),  # above the player, under the slope
        ],
        "facing_away": [
            ("backdrop", card(), affine((-10, 20, -1), (0, 0, -58))),
            ("backdrop out of sight", card(), affine((-1, 1, -1), (-4, 0, -59))),
            ("backdrop behind", card(), affine((20, 40, 1), (0, 0, 58))),
        ],
        "too_fine": [(f"switch {n}", switch, affine(0.1, (n - 1, 1.5, -40))) for n in range(3)],
        "unmet": [(f"jar {n}", jar, affine(0.2, (-8, 1 + n, 6))) for n in range(4)],
        "underfoot": [
            ("rifle", cube(3), affine()),
            ("lighter", cube(2), affine(0.05, (0, 0.1, START)), {"drawn": False}),
        ],
        "unseen": [("ghost house", cube(3), affine(2, (4, 2, -18)), {"drawn": False})],
        "deformed": [
            ("stretched", figure(stretched), affine(1, (-2, 0, 0))),
            ("split", figure(split), affine(1, (-2, 0, -7))),
            ("headless", figure(skinned(1, ["body"])), affine(1, (2, 0, -5))),
            ("smith's body", skinned(2, ["body"]), affine(1, (2, 0, -9))),
        ],
    }


FAULTY = {fault: {row[0] for row in rows} for fault, rows in _faulty().items()}


def street(faults=()):
    rows = _innocent() + [row for fault in faults for row in _faulty()[fault]]
    if "deformed" in faults:
        rows.append(("smith's head", skinned(2, ["head"]), affine(1, (2, 0, -9)), {"traced": False}))
    names, meshes = [row[0] for row in rows], list(dict.fromkeys(row[1] for row in rows))
    seen = {side: [dict(*row[3:]).get(side, True) for row in rows] for side in ("drawn", "traced")}
    animation = Acting(tuple(number for number, name in enumerate(names) if name == "rifle"))
    numbers = [meshes.index(row[1]) for row in rows]
    return Scene(meshes, numbers, [row[2] for row in rows], names, name="street", animation=animation, **seen)


def inspect(scene, policy=None, path=PATH, **options):
    return sandbox.inspect(scene, policy, path, **QUICK | options)


def found(inspection):
    """Whether any ray meets a far switch is left to chance."""
    flagged = inspection.flagged
    flagged = flagged[(flagged["fault"] != "unmet") | ~flagged["name"].isin(FAULTY["too_fine"])]
    return {fault: set(rows["name"]) for fault, rows in flagged.groupby("fault")}
