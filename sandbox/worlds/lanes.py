"""Closed lanes through a village, in its own frame: the streamlines of a flow around what stands there."""

from dataclasses import dataclass

import contourpy
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from sandbox.worlds.chance import Chance
from sandbox.worlds.land import LEVEL
from sandbox.worlds.villages import PAVEMENT, SQUARE
from sandbox.worlds.world import World

STEP = 0.1  # between a lane's points, nearly
_CELL = 0.25
_AXIS = np.arange(-LEVEL, LEVEL + _CELL, _CELL)
_X, _Z = _AXIS, _AXIS[:, None]  # maps are indexed [z, x]
_APART = 0.11  # from lane to lane, on average
_SHORTEST = 5.0  # on less, an animal would chase its tail
_LOW = 0.25  # an animal runs under whatever is higher
_WEAVE = 0.05


@dataclass(frozen=True, eq=False)
class Lanes:
    points: np.ndarray  # complex64, x + iz: lane after lane, each with its first two points again at its end
    heights: np.ndarray  # of the ground or the paving at each
    steps: np.ndarray  # how many each lane has


def lanes(world: World, area: float, divide: float) -> Lanes:
    """Over about so many square metres. None crosses the main street's middle within `divide` of x = 0."""
    chance = world.ground.chance
    paved = np.zeros((len(_AXIS),) * 2, bool)
    for (left, near), (right, far) in world.ground.paving:
        paved |= (left < _X) & (right > _X) & (near < _Z) & (far > _Z)
    free = _nearest(~_obstacles(world), paved, area, chance)
    middle = (_Z == 0) & (np.abs(_X) <= divide)
    # Opposite turns on its two sides make a river down the main street, and the noise adds eddies.
    flow = _stream_function(free, middle, np.tanh(_Z) + 1.6 * chance.clouds("eddies", _AXIS, 2.6))
    rise = _APART * np.hypot(*np.gradient(flow, _CELL))[free].mean()
    levels = rise * (np.arange(np.floor(flow.min() / rise), flow.max() / rise) + 0.5)
    contours = contourpy.contour_generator(_AXIS, _AXIS, flow, line_type="Separate")
    loops = (np.asarray(line) @ (1, 1j) for level in levels for line in contours.lines(level))
    random = chance.stream("lanes")
    lines = [_lane(loop, divide, random) for loop in loops if _along(loop)[-1] > _SHORTEST]
    points = np.concatenate([np.r_[line, line[1]] for line in lines])
    places = (np.stack([points.imag, points.real]) + LEVEL) / _CELL
    heights = PAVEMENT * ndimage.map_coordinates(ndimage.binary_dilation(paved), places, np.float32, order=1)
    return Lanes(points.astype(np.complex64), heights, np.array([len(line) - 1 for line in lines]))


def _obstacles(world: World) -> np.ndarray:
    """The outlines of everything near the ground, widened by a cell."""
    local = np.linalg.inv(world.ground.home)
    near = np.hypot(*world.transforms[:, ::2, 3].T) < LEVEL + 10
    outlines = np.zeros((len(_AXIS),) * 2, bool)
    for index in np.flatnonzero(
        near & ~(world.tags["terrain"] | world.tags["grass"] | world.tags["furniture"])
    ):
        mesh, matrix = world.meshes[world.instance_mesh[index]], local @ world.transforms[index]
        x, y, z = matrix[:3, :3] @ mesh.positions.T + matrix[:3, 3:]
        low = y[mesh.triangles] < PAVEMENT + _LOW
        edges = low & np.roll(low, 1, axis=1)
        start, end = (
            (x + 1j * z)[ends[edges]] for ends in (mesh.triangles, np.roll(mesh.triangles, 1, axis=1))
        )
        shares = np.linspace(0, 1, 2 + int(np.abs(end - start).max(initial=0) / _CELL))
        marks = (start + np.outer(shares, end - start)).ravel()
        cells = np.rint((np.stack([marks.imag, marks.real]) + LEVEL) / _CELL).astype(int)
        outlines[tuple(cells.clip(0, len(_AXIS) - 1))] = True
    return ndimage.binary_dilation(outlines, np.ones((3, 3), bool))


def _nearest(free: np.ndarray, paved: np.ndarray, area: float, chance: Chance) -> np.ndarray:
    """That much of what can be reached from the square: the square, then streets, and last the gardens."""
    distance = np.hypot(_X, _Z)
    regions, _ = ndimage.label(free & (distance < LEVEL - 2))
    reached = regions == np.bincount(regions[(distance < SQUARE) & free]).argmax()
    astray = _CELL * (
        ndimage.distance_transform_edt(~paved) - ndimage.distance_transform_edt(paved).clip(0, 8) / 6
    )
    cost = distance + 12 * np.maximum(astray + 0.5 * chance.clouds("verges", _AXIS, 1.7), -0.4)
    costs = np.sort(cost[reached])
    return reached & (cost <= max(costs[: round(area / _CELL**2) + 1][-1], np.hypot(SQUARE, SQUARE)))


def _stream_function(free: np.ndarray, middle: np.ndarray, swirl: np.ndarray) -> np.ndarray:
    """Solves Poisson's equation. It is 0 outside and on the middle; each obstacle finds its own level."""
    unknown, islands = ndimage.label(~free)
    unknown[free] = islands + 1 + np.arange(free.sum())
    unknown[middle | (unknown == unknown[0, 0])] = 0
    unknown = np.unique(unknown, return_inverse=True)[1].reshape(free.shape)
    pairs = np.hstack([[grid[1:].ravel(), grid[:-1].ravel()] for grid in (unknown, unknown.T)])
    apart = pairs[0] != pairs[1]
    sources = np.bincount(unknown.ravel(), (swirl * free).ravel())
    slope = np.ones(free.shape)
    # Lanes crowd where it is steep. Stiffening those places for the next round spreads them over the ground.
    for _ in range(2):
        weights = np.hstack([(grid[1:] + grid[:-1]).ravel() for grid in (slope, slope.T)])[apart]
        links = sparse.coo_array((weights, pairs[:, apart]), shape=(len(sources),) * 2)
        laplacian = sparse.csgraph.laplacian(links + links.T).tocsc()
        flow = np.r_[0, spsolve(laplacian[1:, 1:], sources[1:])][unknown]
        slope = np.hypot(*np.gradient(flow))
        slope = (slope + 0.1 * slope[free].mean()) * (1 + 0.07 * np.minimum(np.abs(_Z), SQUARE))
    return flow


def _lane(loop: np.ndarray, divide: float, random: np.random.Generator) -> np.ndarray:
    """With its corners rounded, a weave of its own, and even steps."""
    line = ndimage.gaussian_filter1d(_even(loop)[:-1], 2, mode="wrap")
    weave = ndimage.gaussian_filter1d(random.normal(size=len(line)), 3, mode="wrap")
    ahead = np.roll(line, -1) - np.roll(line, 1)
    room = np.hypot(line.imag, np.maximum(np.abs(line.real) - divide, 0))  # to the middle, not to be crossed
    line += 1j * ahead / np.abs(ahead) * np.tanh(weave / weave.std()) * np.minimum(_WEAVE, room / 2)
    return _even(np.r_[line, line[0]])


def _even(loop: np.ndarray) -> np.ndarray:
    along = _along(loop)
    return np.interp(np.linspace(0, along[-1], round(along[-1] / STEP) + 1), along, loop)


def _along(line: np.ndarray) -> np.ndarray:
    return np.r_[0, np.abs(np.diff(line)).cumsum()]
