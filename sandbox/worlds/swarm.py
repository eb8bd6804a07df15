"""Adds a swarm of rats, and a torch that they shun, to a world's first village."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.worlds import gait, lanes, torch
from sandbox.worlds.rat import rats
from sandbox.worlds.running import Swarm
from sandbox.worlds.shapes import points
from sandbox.worlds.world import EYE, World, camera_in, checked_world

MAX_ANIMALS, MAX_GAITS = 100_000, 1000
_DENSITY = 7.0  # animals on a square metre, while the village has room


def add_swarm(
    world: World, count: int = 5000, *, gaits: int = 32, caps: Sequence[int] = (200, 200, 1258)
) -> World:
    """A new world in which so many rats run about the first village, and keep out of a moving torch's light.

    They share `gaits` deforming meshes. `caps` are how many of the nearest get levels 0, 1 and 2.
    """
    checked_world(world)
    count = checked_count(count)
    gaits = min(checks.whole(gaits, "the number of gaits", 1, MAX_GAITS), count)
    caps = [checks.whole(cap, "a cap", 0, MAX_ANIMALS) for cap in checks.shaped(caps, "caps", (3,)).tolist()]
    if count == 0:
        return world
    if world.animation is not None:
        raise InputError("this world has a swarm already")
    swarm = _swarm(world, count, gaits, tuple(caps))
    pose = swarm.pose(0, (0, 0, 0))
    animal = np.arange(count + 1) < count
    home = world.ground.home
    walk = points(np.linspace(32, -32, 33), EYE, 1.2) @ home[:3, :3].T + home[:3, 3]
    return world.extended(
        [*rats(pose.joints.reshape(gaits, -1, 4, 4)), torch.torch()],
        np.r_[swarm.gait, gaits],
        pose.transforms,
        {"animal": animal, "prop": ~animal, "torch": ~animal},
        cameras=[camera_in(home, (8.6, EYE + 0.2, 2.6), (0, 0.5, -1.2), 55), *world.cameras],
        name=f"{world.name},swarm={count}",
        ground=replace(world.ground, swarm_walk=checks.freeze(walk)),
        lights=world.lights + (pose.lights or ()),
        animation=swarm,
    )


def checked_count(count: int) -> int:
    return checks.whole(count, "the number of animals in a swarm", 0, MAX_ANIMALS)


def _swarm(world: World, count: int, gaits: int, caps: tuple[int, ...]) -> Swarm:
    random = world.ground.chance.stream("swarm")
    ways = lanes.lanes(world, count / _DENSITY, torch.REACH + 1)
    # Uneven gaps make packs. Those on one lane have one mean speed, so none overtakes another.
    gaps = 0.45 + random.exponential(size=count + 1) ** 1.5
    ends = ways.steps.cumsum()
    places = gaps.cumsum()[:-1] / gaps.sum() * ends[-1]
    lane = ends.searchsorted(places, "right")
    steps = ways.steps[lane]
    speed = random.uniform(0.9, 1.6, len(ends))[lane]
    size = random.uniform(0.8, 1.2, count)
    # Animals that need much the same cadence share a gait, so that their feet hardly slide.
    cadence = speed / (size * gait.STRIDE * gait.CYCLE)
    own_gait = cadence.argsort().argsort() * gaits // count
    return Swarm(
        instances=len(world.instance_mesh) + np.arange(count + 1),
        caps=caps,
        frame=world.ground.home,
        points=ways.points,
        heights=ways.heights,
        first=ends[lane] - steps + 2 * lane,
        steps=steps.astype(float),
        start=(places - ends[lane]) / steps,
        pace=speed / (steps * lanes.STEP),
        rate=(speed / lanes.STEP).astype(np.float32),
        size=size.astype(np.float32),
        shyness=(1 + 0.2 * random.random(count) ** 2).astype(np.float32),
        gait=own_gait,
        cadence=np.bincount(own_gait, cadence) / np.bincount(own_gait),
        surge=random.uniform(2, 4, gaits),
        phase=random.random(gaits),
        joint_table=gait.joint_table().astype(np.float32),
    )
