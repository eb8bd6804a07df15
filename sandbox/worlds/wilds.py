"""What covers the open land: crags, lone towers, forests, boulders, bushes and grass."""

import numpy as np

from sandbox.worlds.chance import Spots, ramp
from sandbox.worlds.kit import Kit
from sandbox.worlds.land import LEVEL, Land
from sandbox.worlds.placing import Instances, lying, poses, standing
from sandbox.worlds.plants import TUFT
from sandbox.worlds.shapes import at, points
from sandbox.worlds.towers import TOWER


def landmarks(land: Land, kit: Kit, instances: Instances) -> None:
    """These come before the plants, which keep clear of them."""
    spots = land.chance.spots("crags", land.grid.half, 85)
    radius = 20 + 48 * spots.draw("radius") ** 2
    remote = (_at(land, land.road, spots) > radius + 14) & (_at(land, land.village, spots) > radius + 85)
    ranges = ramp(_at(land, land.clouds("ranges", 330), spots), -0.6, 1.2)
    kept = remote & (spots.draw("kept") < 0.04 + 0.5 * ranges) & land.grid.holds(spots.x, spots.z, radius)
    spots, radius = spots[kept], radius[kept]
    crags = np.c_[spots.x, spots.z, radius, spots.draw("turn", 0, 360), spots.draw("mesh")]
    x, z, radius, turns, picks = np.r_[crags, _home_crag(land)].T
    frames = poses(standing(land, x, z, 0.8 * radius), turns, radius)
    instances.add_any(kit.crags, picks, frames, "rock crag")
    for u, v, half in zip(x, z, 0.72 * radius, strict=True):
        land.occupy(at(u, 0, v), half, half)

    spots = land.chance.spots("towers", land.grid.half - 12, 150)
    fit = (_at(land, land.clearance, spots) > 14) & (_at(land, land.slope, spots) < 0.25)
    spots = spots[fit & (_at(land, land.village, spots) > 80)].thinned(0.3)
    frames = poses(standing(land, spots.x, spots.z, TOWER), spots.draw("turn", 0, 100))
    instances.add_any([kit.keep, kit.windmill], spots.draw("mesh"), frames, "building tower")
    for frame in frames:
        land.occupy(frame, 11, 9)  # with room for the sails


def forests(land: Land, kit: Kit, instances: Instances) -> None:
    flora = kit.flora
    spots = _open(land, "trees", 6.6, 4)
    spots = spots.thinned(_at(land, land.forest, spots) + 0.012 * (_at(land, land.village, spots) > 64))
    up = points(spots.draw("lean x", -0.05, 0.05), 1, spots.draw("lean z", -0.05, 0.05))
    frames = poses(
        standing(land, spots.x, spots.z, 0.6), spots.draw("turn", 0, 360), spots.draw("scale", 0.7, 1.25), up
    )
    # Stands of one species with strays among them; conifers keep to the high ground.
    stand = _at(land, land.clouds("stands", 90), spots) + spots.draw("stray", -0.8, 0.8)
    stand += 1.1 * ramp(_at(land, land.road, spots), 30, 90) + land.chance.stream("conifers").uniform(
        -1.1, 0.1
    )
    species = np.digitize(stand, [-1.1, -0.5, 0.35, 0.7])
    for index, meshes in enumerate([flora.birch, flora.maple, flora.oak, flora.pine, flora.spruce]):
        chosen = species == index
        instances.add_any(meshes, spots[chosen].draw("mesh"), frames[chosen], "foliage tree")


def undergrowth(land: Land, kit: Kit, instances: Instances) -> None:
    spots = _open(land, "bushes", 10, 2.5)
    forest = _at(land, land.forest, spots)
    spots = spots.thinned(
        0.04 + 1.6 * forest * (1 - forest) + 0.3 * forest * (_at(land, land.road, spots) < 25)
    )
    frames = poses(
        standing(land, spots.x, spots.z, 0.3), spots.draw("turn", 0, 360), spots.draw("scale", 0.7, 1.6)
    )
    instances.add_any(kit.flora.bush, spots.draw("mesh"), frames, "foliage")

    spots = _open(land, "boulders", 12, 3.5)
    spots = spots[_at(land, land.village, spots) > 60]
    spots = spots.thinned(0.07 + 0.6 * ramp(_at(land, land.slope, spots), 0.35, 0.8))
    scale = 0.4 + 2.4 * spots.draw("scale") ** 3
    frames = poses(standing(land, spots.x, spots.z, 0.6 * scale), spots.draw("turn", 0, 360), scale)
    instances.add_any(kit.boulders, spots.draw("mesh"), frames, "rock")

    # Grass grows thickest where a walker sees it.
    spots = _open(land, "grass", 2.5, 0.8 * TUFT, farmed=True)
    seen = np.maximum(
        ramp(_at(land, land.road, spots), 19, 6), 0.6 * ramp(_at(land, land.village, spots), 66, 44)
    )
    spots = spots.thinned(np.maximum(seen, 0.025 * (_at(land, land.forest, spots) < 0.5)))
    fallow = (_at(land, land.farmed, spots) > 0) | (_at(land, land.road, spots) < 6)
    spots = spots[fallow & (_at(land, land.slope, spots) < 0.35)]
    # Its cards must not reach through a wall.
    spots = spots[(_at(land, land.village, spots) > LEVEL) | (_at(land, land.clearance, spots) > 1.3 * TUFT)]
    places, up = lying(land, spots.x, spots.z, TUFT)
    frames = poses(places, spots.draw("turn", 0, 360), spots.draw("scale", 0.85, 1.1), up)
    instances.add_any(kit.flora.grass, spots.draw("mesh") ** 2, frames, "foliage grass")


def _home_crag(land: Land) -> np.ndarray:
    """One row or none: a backdrop for the home village, near enough for a world of 256 m."""
    x, z, radius = np.array([-92, -92, 92]), np.array([-92, 92, -92]), 35
    turn, pick = land.chance.stream("home crag").random(2)
    fits = land.grid.holds(x, z, radius) & (land.grid.sample(land.road, x, z) > radius + 6)
    return np.array([(u, v, radius, 360 * turn, pick) for u, v in zip(x, z, strict=True)])[fits][:1]


def _open(land: Land, purpose: str, spacing: float, room: float, farmed: bool = False) -> Spots:
    """Spots with that much room around them; in the fields too, if `farmed`."""
    spots = land.chance.spots(purpose, land.grid.half - room - 1.5, spacing)
    spots = spots[_at(land, land.clearance, spots) > room]
    return spots if farmed else spots[_at(land, land.farmed, spots) > 1]


def _at(land: Land, values: np.ndarray, spots: Spots) -> np.ndarray:
    return land.grid.sample(values, spots.x, spots.z)
