"""Particles: their simulation, their sprites and their heat."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kernels.ambient.probes import Probes
from kernels.arrays import Array
from kernels.core.buffers import Buffer, no_buffer
from kernels.core.filters import upsample
from kernels.core.textures import COLUMNS, HEIGHT, WIDTH
from kernels.core.view import View
from kernels.effects import sprites as drawing
from kernels.effects.clock import Clock
from kernels.effects.particles import MOTION, Swarm, simulate_particles
from kernels.effects.tiles import Tiles
from kernels.raster.gbuffer import GBuffer
from kernels.runtime import FAR
from sandbox.device.view import Lens
from sandbox.frames.passes.base import checked_buffer, checked_result, frame_pass
from sandbox.frames.passes.display.distortion import heat
from sandbox.frames.passes.display.kept import recent
from sandbox.frames.passes.effects import inputs
from sandbox.frames.passes.effects.content import textures_of, uploaded
from sandbox.frames.passes.shadows.lamps import LampShadows
from sandbox.frames.passes.shadows.memory import latest
from sandbox.frames.passes.shadows.sun import Cascades
from sandbox.frames.shot import Shot
from sandbox.scene import checks
from sandbox.scene.effects import Emitter


class _Emitters:
    def __init__(self, found: list[Emitter], origin: np.ndarray) -> None:
        self.textures, numbers = textures_of([e.texture for e in found])
        sides = self.textures.table.read().reshape(-1, COLUMNS)[:, [WIDTH, HEIGHT]].max(axis=1)
        rows = [
            vars(e)
            | dict(zip("xyz", np.transpose(e.axes), strict=True))
            | {"centre": e.position - origin, "cone": math.cos(math.radians(e.spread))}
            | {"eddy": 3 * np.max(e.size), "floor": FAR if e.floor is None else e.floor}
            | {"size": np.multiply(e.size, e.scale), "texture": number, "texels": sides[number]}
            | {"first": e.emission, "last": e.last_emission or e.emission}
            for e, number in zip(found, numbers[:, 0], strict=True)
        ]
        self.motions, self.looks = MOTION.table(rows), drawing.LOOK.table(rows)
        self.slots = Array.of([(i, k) for i, e in enumerate(found) for k in range(e.count)], np.int32)
        self.is_hot, self.is_lit = (
            any(e.heat for e in found),
            any(e.opacity * np.max(e.colour) for e in found),
        )


@dataclass
class Particles(Swarm):
    origin: np.ndarray

    def read(self) -> dict[str, np.ndarray]:
        """Of those alive: the emitter's number, the position, the velocity and the share of life gone."""
        places = self.places.read()
        alive = places[:, 3] < 1
        return {
            "emitter": self.slots.read()[alive, 0],
            "position": places[alive, :3] + self.origin,
            "velocity": self.velocities.read()[alive, :3],
            "age": places[alive, 3],
        }


@frame_pass
def particles(shot: Shot) -> Particles | None:
    """Those of the scene's `Emitter`s at the frame's time, or None if it has none."""
    return _particles(shot, None)


def _particles(shot: Shot, given: Particles | None) -> Particles | None:
    emitters = uploaded(shot, Emitter, _Emitters)
    if (
        given is not None
        and emitters
        and checked_result(given, Particles, "particles").slots is emitters.slots
    ):
        return given
    if emitters is None:
        return None

    def simulate() -> Particles:
        count = emitters.slots.length
        swarm = Particles(
            count, emitters.slots, Array(count, width=4), Array(count, width=4), shot.scene.origin
        )
        simulate_particles(emitters.motions, Clock.at(shot.time), swarm)
        return swarm

    return latest(shot, "particles", (shot.time, emitters), simulate)


def _sorted(
    shot: Shot, emitters: _Emitters, swarm: Swarm, small: tuple[int, int]
) -> tuple[View, drawing.Sprites]:
    """Sprites are soft, so they need no jitter, and all the runs of a frame share them."""
    count, air = swarm.count, inputs.so_far(shot).air

    def empty() -> drawing.Sprites:
        rows, lights = (
            Array(drawing.ROWS * count, width=4),
            Buffer.of_size(drawing.GRID, drawing.GRID * count),
        )
        return drawing.Sprites(Tiles.of_size(*small, count), Array(count), rows, lights, emitters.textures)

    def sort() -> tuple[View, drawing.Sprites]:
        whole = Lens(shot.lens.camera, (shot.view.width, shot.view.height), shot.scene).view()
        view, result = _shrunk(whole, small), recent(shot, "sprites", (small, emitters), empty)
        drawing.sort_sprites(view, swarm, emitters.looks, air, result)
        return view, result

    return latest(shot, "sorted sprites", (shot.number, id(swarm), small, air.density), sort)


def _shrunk(view: View, size: tuple[int, int]) -> View:
    """The same field of view in fewer pixels."""
    p, (x, y) = view.projection, (view.width / size[0], view.height / size[1])
    forward, step_x, step_y = np.array([p.forward, view.step_x, view.step_y])
    to_x, to_y = (p.to_x - (x - 1) / 2 * forward) / x, (p.to_y - (y - 1) / 2 * forward) / y
    corner = view.corner + (x - 1) / 2 * step_x + (y - 1) / 2 * step_y
    return View(replace(p, to_x=to_x, to_y=to_y), corner, x * step_x, y * step_y, *size, view.near, 0, 0)


@frame_pass
def sprites(
    shot: Shot,
    light: Buffer,
    gbuffer: GBuffer,
    particles: Particles | None = None,
    *,
    cascades: Cascades | None = None,
    lamp_shadows: LampShadows | None = None,
    probes: Probes | None = None,
    scale: float = 0.5,
) -> Buffer:
    """The light with the scene's particles over it, drawn at `scale` times its size and upsampled by depth.

    It simulates them if given none. They are lit as `glass` is. Call it after `glass` and `fog`, and they
    lie before or behind those as they should.
    """
    size = inputs.drawn_size(shot, gbuffer, light)
    small, around = (
        inputs.small_size(size, scale),
        inputs.Around.checked(shot, cascades, lamp_shadows, probes, None),
    )
    emitters, swarm = uploaded(shot, Emitter, _Emitters), _particles(shot, particles)
    if emitters is None or swarm is None:
        return light
    view, drawn = _sorted(shot, emitters, swarm, small)
    if emitters.is_lit:
        drawing.light_sprites(gbuffer.words, light, view, around.direct(shot), around.ambient, drawn)
    panes, depths = inputs.so_far(shot).panes, inputs.depths_for(shot, size, small)
    layers, result = Buffer.of_size(*small, 8 if panes.own.width else 4), light.blank()
    drawing.blend_sprites(gbuffer.words, depths, drawn, panes, layers.channels, layers)
    drawing.lay_over(
        light, layers if small == size else upsample(layers, depths.small, depths.full), panes, result
    )
    return result


@frame_pass
def heat_haze(
    shot: Shot, gbuffer: GBuffer, offsets: Buffer | None = None, *, strength: float = 0.005
) -> Buffer:
    """A distortion buffer for `distort`: `heat` where hot particles are in sight, added to any `offsets`.

    With neither, it is empty and `distort` does nothing. So give it the drops' buffer, and not the reverse.
    """
    size, emitters = inputs.drawn_size(shot, gbuffer), uploaded(shot, Emitter, _Emitters)
    strength = checks.number(strength, "the heat's strength", 0, 1)
    if emitters is None or not emitters.is_hot:
        return no_buffer(2) if offsets is None else checked_buffer(offsets, "the distortion buffer", 2)
    small, swarm = inputs.small_size(size, 0.5), _particles(shot, None)
    assert swarm is not None
    mask, (_, drawn) = Buffer.of_size(*small, 1), _sorted(shot, emitters, swarm, small)
    drawing.mask_heat(gbuffer.words, inputs.depths_for(shot, size, small), drawn, mask)
    return heat(shot, offsets, mask=mask, strength=strength)
