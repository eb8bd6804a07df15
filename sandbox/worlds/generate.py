"""Makes a world from a seed and a size."""

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.camera import Camera
from sandbox.worlds import farms, terrain, wilds
from sandbox.worlds.chance import MAX_SEED, Chance
from sandbox.worlds.houses import FLOOR
from sandbox.worlds.kit import Kit
from sandbox.worlds.land import Land
from sandbox.worlds.placing import Instances
from sandbox.worlds.roads import HOME, resampled
from sandbox.worlds.shapes import points
from sandbox.worlds.swarm import add_swarm, checked_count
from sandbox.worlds.villages import Village
from sandbox.worlds.world import EYE, Ground, World, camera_in

SMALLEST, LARGEST = 100, 10_000


def open_world(seed: int = 1, size: float = 2000, swarm: int = 0) -> World:
    """Hills, forests, fields and villages. `size`, in metres across, is rounded up to a multiple of 128.

    The same seed gives the same world, and a larger size adds land around a smaller one.
    `swarm` is a number of rats for the first village; `add_swarm` has more settings.
    """
    chance = Chance(checks.whole(seed, "a world's seed", 0, MAX_SEED))
    size = checks.number(size, "a world's size in metres", SMALLEST, LARGEST)
    checked_count(swarm)
    land, kit, instances = Land(chance, size), Kit(chance), Instances()
    villages = {site.cell: Village(site, land, kit, instances) for site in land.sites()}
    wilds.landmarks(land, kit, instances)
    fields = [
        field for site in land.network.sites.values() for field in farms.farm(site, land, kit, instances)
    ]
    farms.line_roads(land, kit, instances)
    wilds.forests(land, kit, instances)
    wilds.undergrowth(land, kit, instances)
    for patch in terrain.patches(land, kit.palette, fields):
        instances.add(patch, np.eye(4), "terrain")

    home = villages[HOME]
    middles = np.array(
        sorted((village.frame[:3, 3] for village in villages.values()), key=lambda p: np.hypot(p[0], p[2]))
    )
    arrays = land.heights, land.clearance, middles, _walk(land), _house_walk(home), home.frame, home.paving
    ground = Ground(chance, land.grid, *map(checks.freeze, arrays))
    world = World(*instances.arrays(), _cameras(home, land), f"world:seed={seed},size={size:g}", ground)
    return add_swarm(world, swarm)


def from_spec(text: str) -> World | None:
    """Reads `world`, `world:SEED` or `world:seed=1,size=500,swarm=5000`. Other text gives None."""
    name, colon, rest = text.partition(":")
    if name != "world":
        return None
    options: dict[str, float] = {}
    for item in rest.split(",") if colon else ():
        key, value = (part.strip() for part in (item if "=" in item else f"seed={item}").split("=", 1))
        if key not in ("seed", "size", "swarm") or key in options:
            raise InputError(f"{text}: expected world, world:SEED or world:seed=1,size=500,swarm=5000")
        try:
            options[key] = float(value) if key == "size" else int(value)
        except ValueError:
            wanted = "a number of metres" if key == "size" else "a whole number"
            raise InputError(f"{text}: the {key} must be {wanted}, not {value!r}") from None
    return open_world(**options)  # type: ignore[arg-type]


def _walk(land: Land) -> np.ndarray:
    """The tour, until it first comes near the world's edge."""
    x, z = resampled(land.network.tour(), 4).T
    inside = np.logical_and.accumulate(land.grid.holds(x, z, 6))
    return points(x, land.height(x, z) + EYE, z)[inside]


def _house_walk(home: Village) -> np.ndarray:
    house, frame = home.show_house()
    z = house.half_z + np.array([3.5, 2, 1, 0, -1.5, -house.half_z])
    return points(0, EYE + FLOOR * (z <= house.half_z), z) @ frame[:3, :3].T + frame[:3, 3]


def _cameras(home: Village, land: Land) -> list[Camera]:
    """Across the square to the belfry, with the default sun behind; from the air; and in a room."""
    house, frame = home.show_house()
    reach = min(0.9 * land.grid.half, 150)
    return [
        camera_in(home.frame, (15, EYE, 0.2), (-14, 10.2, -7), 62),
        camera_in(home.frame, (reach, 0.6 * reach, 0.7 * reach), (0, 0.05 * reach, 0), 50),
        camera_in(frame, (1.3 - house.half_x, FLOOR + EYE, 0.2), (house.half_x, 1.1, 0.4), 65),
    ]
