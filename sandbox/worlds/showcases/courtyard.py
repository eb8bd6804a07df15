"""A cloister's courtyard, where the sun falls through a ruined wall on a swarm of rats."""

from dataclasses import replace

import numpy as np

from sandbox.scene.camera import Camera
from sandbox.scene.effects import Fog, sparks
from sandbox.scene.lighting import Gradient, Lighting
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.scene.scene import Scene
from sandbox.scene.showcase import Showcase
from sandbox.worlds import houses, props, torch
from sandbox.worlds.grid import Grid
from sandbox.worlds.plants import Flora, cards
from sandbox.worlds.shapes import at, box, points, sheet, unit
from sandbox.worlds.showcases import stonework
from sandbox.worlds.showcases.figures import figure
from sandbox.worlds.showcases.stage import Stage
from sandbox.worlds.solids import all_moved, carved, joined
from sandbox.worlds.swarm import add_swarm
from sandbox.worlds.villages import PAVEMENT
from sandbox.worlds.world import Ground, World

_X, _Z = 13.0, 8.5  # half its length, along which the torch is carried, and half its width
_RATS = 5000


def build() -> Showcase:
    stage = Stage("courtyard", 5)
    _walls(stage)
    _clutter(stage)
    dust = {
        "radius": 5,
        "speed": 0.1,
        "spread": 180,
        "gravity": (0, 0, 0),
        "life": 8,
        "rate": 25,
        "streak": 0,
    }
    stage.effects += [
        Fog(density=0.013, height=14, radiance=(0.035, 0.055, 0.08), colour=(1, 0.74, 0.44), anisotropy=0.5),
        sparks((2, 4, 0), size=0.025, emission=(2, 1.6, 1), last_emission=(1, 0.8, 0.5), **dust),
    ]
    camera = Camera((8.6, 1.7, -3.9), (-6, 3.1, 1.2), 58)
    lighting = Lighting(
        (-1, 0.6, 0.11), 12, Gradient((0.17, 0.29, 0.55), (0.36, 0.46, 0.62), (0.1, 0.1, 0.1))
    )
    return stage.shown(camera, (7.6, 1.9, -1.5), lighting, _infested(stage), frame="plague", exposure=-0.2)


def _walls(stage: Stage) -> None:
    p, random = stage.palette, stage.random
    stone = replace(p.rock, diffuse=(0.56, 0.5, 0.41), normal_scale=0.4)
    smooth = replace(stone, normal_texture=None)  # where the sun grazes, relief would sparkle
    kinds = replace(p.masonry, diffuse=(0.5, 0.45, 0.37)), stone
    paving = replace(p.paving, diffuse=(0.6, 0.6, 0.6))
    stage.build("paving", carved([((-30, -0.3, -22), (22, PAVEMENT, 22), paving)], 4.5), tags="terrain")

    bays = [(z, 1.15, 0.7, 2.6) for z in np.arange(-3.5, 4) * 3.2]
    upper = [(z, 0.6, 0.8, 2.3) for z in np.arange(-5.5, 6) * 2.1]
    arcade = stonework.arched(2 * _X, 4.6, 0.7, bays, kinds, random)
    gallery = stonework.arched(2 * _X, 3.8, 0.6, upper, kinds, random)
    piers = all_moved(stonework.column(4.4, 0.2, stone), *(at(0.5, 0, z) for z in np.arange(-3, 4) * 3.2))
    behind = carved(
        [((-3.6, 0, -_X), (-3, 4.6, _X), kinds[0]), ((-3.6, 4.4, -_X), (0.8, 4.65, _X), smooth)], 3
    )
    sides = at(z=-_Z, turn=270), at(z=_Z, turn=90)
    stage.build("cloister", arcade + piers + behind, *sides)
    tiles = all_moved(houses.roof(_X, 0.3, 0.7, kinds[0], p.roofs[0], p), at(y=3.8, turn=90))
    stage.build("gallery", gallery + tiles, *(side @ at(y=4.6) for side in sides))

    portal = stonework.arched(2 * _Z + 8, 5.5, 1.1, [(0, 1.7, 0, 3)], kinds, random)
    lancets = [(z, 0.72, 0.9, 6.2 - 0.22 * abs(z)) for z in np.arange(-3, 4) * 3.1]
    stage.build("west wall", [*portal, box((-0.75, 5.3, -_Z), (0.75, 5.55, _Z), stone)], at(-_X))
    stage.build("windows", stonework.arched(2 * _Z + 8, 8.6, 0.7, lancets, kinds, random), at(-_X, 5.5))
    stage.put(
        stonework.coursed(2 * _Z + 8, lambda x: 2.6 - 0.25 * abs(x - 1) + 0.4 * np.sin(2 * x), stone, random),
        at(-_X, 14.1, 0, 90),
        tags="building",
    )
    stage.build("east wall", carved([((_X, 0, -_Z - 4), (_X + 1, 7, _Z + 4), kinds[0])], 3))
    stage.build("gate", [box((-_X - 0.2, 0, -1.8), (-_X, 4.8, 1.8), p.planks)])
    for x, z in ((-10.5, 4), (-10, -5.5), (3, -7)):
        stage.put(stonework.rubble(26, 1.2, stone, random), at(x, PAVEMENT, z))


def _clutter(stage: Stage) -> None:
    p, flora, y = stage.palette, Flora(stage.chance, stage.palette), PAVEMENT
    stage.put(props.cart(p), at(-1.5, y, -6.2, 70))
    stage.put(props.barrel(p), at(5.5, y, -7), at(6.3, y, -7.2), at(-5.5, y, 7), at(1.6, y, 7))
    stage.put(props.crate(p), at(4.6, y, -7.1, 15), at(0.7, y, 7, 30))
    stage.put(_banner(p.cloths[2]), *(at(x, 4.5, _Z - 0.82) for x in (-3.2, 0, 3.2)), at(0, 4.5, 0.82 - _Z))
    stage.put(props.planter(p), at(-8, y, 6))
    stage.put(flora.maple[0], at(-8, y + 0.3, 6, scale=0.55), tags="foliage tree")
    for place in (
        at(-_X + 0.6, 5.6, -5, 90),
        at(-_X + 0.6, 5.6, 3.4, 90),
        at(-6.4, 4.7, 0.85 - _Z),
        at(3.2, 4.7, 0.85 - _Z),
    ):
        stage.put(_ivy(stage, flora), place, tags="foliage")


def _banner(cloth: Material) -> Mesh:
    """It hangs from the origin, across X, and ends in a swallow's tail."""
    x, down = np.meshgrid(np.linspace(-0.45, 0.45, 13), np.linspace(1, 0, 9))
    folds = 0.05 * down * np.sin(13 * x + 3 * down)
    return sheet(points(x, -down * (2.6 + np.abs(x)), folds), cloth)


def _ivy(stage: Stage, flora: Flora) -> Mesh:
    """It hangs from the origin, before a wall that faces +Z."""
    random, count = stage.random, 260
    drop = 3.4 * random.random(count) ** 1.8
    roots = points(random.normal(0, 0.8, count) * (1 - drop / 4), 0.2 - drop, random.uniform(0, 0.15, count))
    along = unit(random.normal((0, -1, 0.25), (0.6, 0.3, 0.15), (count, 3)))
    across = unit(np.cross(along, random.normal((0, 0, 1), 0.3, (count, 3))))
    return cards(roots, 0.6 * along, 0.6 * across, flora.bush[0].materials[1], random)


def _infested(stage: Stage) -> Scene:
    """The swarm needs a world, which here is level and all paved. Its torch gets a bearer."""
    grid, nowhere, paving = Grid(1), np.zeros((0, 3)), np.array([[[-_X, -_Z], [_X, _Z]]])
    ground = Ground(
        stage.chance, grid, grid.filled(0), grid.filled(0), nowhere, nowhere, nowhere, np.eye(4), paving
    )
    world = add_swarm(World(*stage.instances.arrays(), (), stage.name, ground), _RATS)
    bearer = all_moved(figure((0.07, 0.13, 0.2), (-0.45, 0.95, 0.45)), at(0.45, PAVEMENT - 1.55, 0.45, 270))
    return world.replaced(meshes=[*world.meshes[:-1], joined("torch bearer", torch.parts() + bearer)])
