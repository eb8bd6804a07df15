"""A dark corridor, where someone has left a torch burning."""

from dataclasses import replace

import numpy as np

from sandbox.scene.camera import Camera
from sandbox.scene.effects import Decal, Fog, Water, smoke
from sandbox.scene.light import Light
from sandbox.scene.lighting import Lighting
from sandbox.scene.material import Material
from sandbox.scene.mesh import Mesh
from sandbox.scene.showcase import Showcase
from sandbox.worlds import patterns, props
from sandbox.worlds.shapes import at, box, facets, lathe, points, sheet, tube
from sandbox.worlds.showcases.stage import Stage
from sandbox.worlds.solids import Block, all_moved, carved

_HALF, _HIGH, _NEAR, _FAR = 1.6, 3.2, 3.0, -15.0
_WINDOWS, _DOORS, _SCREEN = (-2.2, -5.2, -9.0), (-4.6, -10.5), -6.9  # their places along it
_GLOSS = (0.04, 0.04, 0.04)
_GLASS = Material("glass", (0.72, 0.88, 0.84), specular=_GLOSS, roughness=0.04, transmission=0.93)
_STEEL = Material("steel", (0.3, 0.3, 0.31), specular=_GLOSS, roughness=0.35, metallic=0.5)


def build() -> Showcase:
    stage = Stage("corridor", 1)
    p = stage.palette
    wood = replace(p.timber, diffuse=(0.17, 0.085, 0.04), specular=_GLOSS, roughness=0.4)
    _shell(stage, wood)
    _joinery(stage, wood)
    _fittings(stage)
    _torch(stage, at(0.9, 0.83, -1.3, 214, -9))
    _desk(stage, wood)
    stage.put(props.chair(p), at(-0.75, 0.24, -4.3, 60, -82))
    stage.put(
        props.crate(p), at(1.15, 0, -6.0, 12), at(1.2, 0.68, -6.05, -10, scale=0.75), at(-1.1, 0, -12.6, 30)
    )
    stage.put(props.bench(p), at(1.3, 0, -12.6, 270))
    spots = stage.random.uniform((-1.2, 0.002, -6.5, 0), (1.2, 0.008, -1, 180), (12, 4))
    stage.build(
        "paper", [box((-0.1, 0, -0.15), (0.1, 0.001, 0.15), p.linen)], *(at(*s) for s in spots), tags="prop"
    )
    stage.effects += [
        Fog(density=0.035, radiance=(0.004, 0.006, 0.008), anisotropy=0.3),
        Water(
            (0, 0, -4),
            size=(3.8, 13),
            depth=0.02,
            texture="puddle",
            rain=0,
            drips=((-0.35, 1.9), (0.3, 0.9)),
            strength=0.8,
            colour=0.6,
        ),
        smoke(
            (-0.35, 0.1, -3.7),
            rate=14,
            life=7,
            radius=0.3,
            speed=0.3,
            gravity=(0.03, 0.1, 0.08),
            size=(0.5, 1.5),
            opacity=0.2,
        ),
        Decal((-_HALF, 1.5, -3.9), (1, 0, 0), size=1.3, texture="cracks", colour=0.02),
        Decal((_HALF, 2.1, -0.9), (-1, 0, 0), size=1.8, texture="scorch", colour=0.02, opacity=0.8),
        Decal((0.3, 0, -3.4), size=1.1, roughness=0.2),
    ]
    camera = Camera((0.15, 1.35, 1.2), (-0.15, 1.2, -8), 52)
    lighting = Lighting(sun_irradiance=0, sky=(0.03, 0.06, 0.12))
    return stage.shown(camera, (0, 1.5, -2.5), lighting, frame="re2", exposure=2.0, bounces=2)


def _shell(stage: Stage, wood: Material) -> None:
    p, x = stage.palette, _HALF
    plaster = replace(p.rock, diffuse=(0.42, 0.46, 0.38), normal_texture=None)
    blocks: list[Block] = [((-x - 0.3, -0.3, _FAR - 0.3), (x + 0.3, _HIGH + 0.3, _NEAR + 0.3), plaster)]
    blocks.append(((-x, -0.01, _FAR), (x, _HIGH, _NEAR), None))
    blocks += [((-x - 0.3, 1.15, z - 0.65), (-x, 2.8, z + 0.65), None) for z in _WINDOWS]
    stage.build("walls", carved(blocks, 3))
    row, column = np.mgrid[:512, :512]
    joint = np.minimum(row % 128, column % 128) < 2
    shade = np.where((row // 128 + column // 128) % 2, 190, 62) * (1 + 0.06 * patterns.noise(512, 7, 1.2))
    pattern = patterns.texture("tiles", np.where(joint, 35, shade))
    tiles = Material("tiles", (0.8, 0.78, 0.68), specular=_GLOSS, roughness=0.28, diffuse_texture=pattern)
    stage.build("floor", [facets([(-x, 0, _NEAR), (x, 0, _NEAR), (x, 0, _FAR), (-x, 0, _FAR)], tiles, 1.6)])

    panels: list[Block] = [((x - 0.05, 0, _FAR), (x, 1.05, _NEAR), wood)]
    panels += [
        ((x - 0.05, 0.24, z), (x - 0.02, 0.9, z + 0.48), None)
        for z in np.arange(_FAR + 0.06, _NEAR - 0.5, 0.6)
    ]
    panels += [
        ((x - 0.08, y, _FAR), (x, y + h, _NEAR), wood)
        for y, h in ((0, 0.14), (1.02, 0.06), (_HIGH - 0.14, 0.14))
    ]
    stage.build("panelling", carved(panels), at(), at(z=_FAR + _NEAR, turn=180))
    rib: list[Block] = [
        ((-x, 0, -0.13), (x, _HIGH, 0.13), wood),
        ((0.13 - x, 0, -0.13), (x - 0.13, _HIGH - 0.22, 0.13), None),
    ]
    stage.build("rib", carved(rib), *(at(z=z) for z in (0.9, -3.6, -12.2)))


def _glazed(width: float, low: float, high: float, columns: int, rows: int, frame: Material) -> list[Mesh]:
    """A frame with panes, across X from 0."""
    blocks: list[Block] = [((0, low, -0.03), (width, high, 0.03), frame)]
    xs = np.linspace(0.03, width - 0.03, columns + 1).tolist()
    ys = np.linspace(low + 0.03, high - 0.03, rows + 1).tolist()
    for i, j in np.ndindex(columns, rows):
        blocks.append(
            ((xs[i] + 0.022, ys[j] + 0.022, -0.03), (xs[i + 1] - 0.022, ys[j + 1] - 0.022, 0.03), None)
        )
    corners = [(xs[0], ys[0], 0), (xs[-1], ys[0], 0), (xs[-1], ys[-1], 0), (xs[0], ys[-1], 0)]
    return [*carved(blocks), facets(corners, _GLASS)]


def _joinery(stage: Stage, wood: Material) -> None:
    x = _HALF
    stage.build(
        "window", _glazed(1.3, 1.15, 2.8, 2, 3, wood), *(at(-x - 0.12, 0, z + 0.65, 90) for z in _WINDOWS)
    )
    for z in _WINDOWS:  # moonlight, as a game would fake it
        moon = {"direction": (1, -0.72, 0.1), "outer_angle": 15, "inner_angle": 12, "range": 16}
        stage.lights.append(Light("spot", (60, 105, 180), (-x - 4, 4.8, z - 0.4), **moon))  # type: ignore[arg-type]
    leaf = [*_glazed(0.8, 0.5, 2.3, 1, 2, wood), box((0, 0.01, -0.03), (0.8, 0.5, 0.03), wood)]
    stage.build(
        "glass door",
        leaf,
        *(at(u, 0, _SCREEN, turn) for u, turn in ((-x, 0), (0.8, 0), (-0.8, 0), (0.8, 235))),
    )
    stage.build("fanlight", _glazed(2 * x, 2.3, _HIGH, 6, 1, wood), at(-x, 0, _SCREEN))
    door: list[Block] = [((-0.62, 0, 0), (0.62, 2.3, 0.13), wood), ((-0.5, 0, 0.1), (0.5, 2.18, 0.13), None)]
    door += [((u, y, 0.085), (u + 0.32, y + 0.8, 0.1), None) for u in (-0.38, 0.06) for y in (0.2, 1.2)]
    knob = tube([(0.4, 1.08, 0.1), (0.4, 1.08, 0.17), (0.28, 1.08, 0.17)], 0.014, _STEEL)
    stage.build("door", [*carved(door), knob], *(at(x, 0, z, 270) for z in _DOORS), at(z=_FAR))


def _fittings(stage: Stage) -> None:
    p = stage.palette
    pipes = [
        tube([(x, 2.86, _NEAR), (x, 2.86, _FAR)], r, _STEEL, 10) for x, r in ((1.25, 0.06), (1.08, 0.035))
    ]
    cable = tube(
        [(1.08, 2.86, -5.6), (0.8, 2.5, -5.9), (0.62, 2.52, -6.15), (0.55, 2.45, -6.3)], 0.012, p.iron
    )
    stage.build("pipes", [*pipes, cable], tags="prop")
    shade = lathe([(0.24, -0.62), (0.2, -0.53), (0.05, -0.45), (0.012, -0.4), (0.012, 0)], p.copper)
    stage.build("lamp", [shade], *(at(0, _HIGH, z) for z in (-2.6, -5.6, -11)), tags="prop")
    sign = box((-0.25, 2.45, _FAR), (0.25, 2.65, _FAR + 0.08), Material("sign", (0, 0, 0), (9, 0.35, 0.15)))
    stage.build("sign", [sign], tags="prop lamp")
    stage.lights.append(Light("point", (3, 0.15, 0.06), (0, 2.4, _FAR + 0.9), range=8))
    stage.lights.append(Light("point", (0.5, 0.75, 0.6), (0, 2.4, -9.2), range=5))


def _desk(stage: Stage, wood: Material) -> None:
    """With bottles on it, and a picture on the wall above."""
    blocks: list[Block] = [
        ((-0.36, 0.73, -0.75), (0.36, 0.78, 0.75), wood),
        ((-0.3, 0.6, -0.69), (0.3, 0.73, 0.69), wood),
    ]
    blocks += [
        ((x - 0.03, 0, z - 0.03), (x + 0.03, 0.6, z + 0.03), wood)
        for x in (-0.27, 0.27)
        for z in (-0.66, 0.66)
    ]
    stage.build("desk", carved(blocks), at(1.12, 0, -1.1), tags="prop")
    outline = [
        (0, 0.002),
        (0.05, 0.002),
        (0.054, 0.02),
        (0.054, 0.17),
        (0.04, 0.21),
        (0.018, 0.25),
        (0.018, 0.33),
    ]
    for i, (tint, place) in enumerate(
        (((0.3, 0.8, 0.4), at(1.17, 0.78, -1.25)), ((0.9, 0.55, 0.2), at(1.3, 0.78, -1.1, scale=0.8)))
    ):
        stage.build(f"bottle {i + 1}", [lathe(outline, replace(_GLASS, diffuse=tint))], place, tags="prop")
    brass = Material("brass", (0.6, 0.4, 0.14), specular=_GLOSS, roughness=0.4, metallic=0.6)
    hills = np.linspace(1.5, -1.5, 128)[:, None] > 0.35 * patterns.noise(128, 3, 2.2)[0]
    view = (
        np.where(hills[..., None], (190, 170, 125), (60, 70, 45))
        + 12 * patterns.noise(128, 4, 1.5)[..., None]
    )
    canvas = Material("canvas", diffuse_texture=patterns.texture("landscape", view))
    frame = carved(
        [((-0.45, -0.35, 0), (0.45, 0.35, 0.05), brass), ((-0.39, -0.29, 0.01), (0.39, 0.29, 0.05), None)]
    )
    picture = sheet(points([-0.39, 0.39], [[-0.29], [0.29]], 0.02), canvas)
    stage.build("picture", [*frame, picture], at(_HALF, 1.85, -2.3, 270), tags="prop")


def _torch(stage: Stage, place: np.ndarray) -> None:
    """An electric one, which shines along its own +Z."""
    body = lathe(
        [(0, -0.26), (0.028, -0.26), (0.028, -0.08), (0.05, -0.04), (0.05, 0), (0.044, -0.005)], _STEEL
    )
    lens = lathe([(0.045, -0.006), (0.035, 0.012), (0, 0.02)], Material("lens", (0, 0, 0), (30, 25, 17)))
    stage.build("torch", all_moved([body, lens], at(tilt=90)), place, tags="prop lamp")
    beam = Light("spot", (50, 40, 27), (0, 0, 0.04), (0, 0, 1), range=20, inner_angle=7, outer_angle=19)
    stage.lights += [
        beam.placed(place),
        Light("point", (0.2, 0.15, 0.1), (0.1, 0.35, 0.1), range=3).placed(place),
    ]
