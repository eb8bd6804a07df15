"""The shape of the land, and the maps that say what may stand where."""

import numpy as np
from numpy.typing import ArrayLike

from sandbox.worlds.chance import Chance, ramp
from sandbox.worlds.grid import STEP, Grid
from sandbox.worlds.roads import ROAD, Network, Site

LEVEL = 62  # a village's ground is flat to this radius
ROOM = 30  # clearance is known up to this distance
_VALLEY = 120  # hills reach their full height this far from a road


class Land:
    """Heights are final once it is made. Whatever is built later lowers `clearance`."""

    def __init__(self, chance: Chance, size: float) -> None:
        self.chance, self.grid = chance, Grid(size)
        self.network = Network(chance, self.grid.half)
        self.road = self.grid.filled(_VALLEY)  # distance to the middle of one
        for line in self.network.roads.values():
            self.grid.mark_line(self.road, line, _VALLEY)
        self.village = self.grid.filled(240)  # likewise
        for site in self.network.sites.values():
            window, dx, dz = self.grid.around(site.x, site.z, 240)
            self.village[window] = np.minimum(self.village[window], np.hypot(dx, dz))
        self.heights = self._heights()
        self.slope = np.hypot(*np.gradient(self.heights, np.float32(STEP)))
        self.clearance = np.minimum(self.road - ROAD, ROOM)  # to any road, building or crag
        self.farmed = self.grid.filled(ROOM)  # distance to a field
        woods = self.clouds("woods", 130) + 0.55 * self.clouds("copses", 37)
        woods += 0.9 * ramp(self.road, 15, 90) - 0.9 * ramp(self.village, 170, 60)
        self.forest = ramp(woods, -0.2, 0.4) * ramp(self.slope, 1, 0.7) * ramp(self.village, 52, 66)

    def clouds(self, purpose: str, width: float) -> np.ndarray:
        return self.chance.clouds(purpose, self.grid.axis, width)

    def height(self, x: ArrayLike, z: ArrayLike) -> np.ndarray:
        return self.grid.sample(self.heights, x, z)

    def sites(self) -> list[Site]:
        """Those that lie wholly in the world."""
        return [site for site in self.network.sites.values() if self.grid.holds(site.x, site.z, LEVEL)]

    def occupy(self, frame: np.ndarray, half_x: float, half_z: float) -> None:
        self.grid.mark_box(self.clearance, frame, (half_x, half_z), ROOM)

    def _heights(self) -> np.ndarray:
        relief = self.chance.stream("relief").uniform(0.7, 1.25)
        heights = 12 * self.clouds("plains", 420) + 3.2 * self.clouds("swells", 140)
        for site in self.network.sites.values():
            window, dx, dz = self.grid.around(site.x, site.z, 175)
            level = 12 * self._at(site, "plains", 420) + 3.2 * self._at(site, "swells", 140)
            heights[window] += (level - heights[window]) * ramp(np.hypot(dx, dz), 175, LEVEL + 4)
        hills = ramp(self.clouds("ranges", 330), -1.1, 1.6)
        ridges = 1.5 - 0.55 * np.hypot(self.clouds("ridges", 110), 0.2)
        ridges -= 0.16 * np.hypot(self.clouds("spurs", 43), 0.2)
        wild = ramp(self.road, 4, _VALLEY) * ramp(self.village, LEVEL, 230)
        heights += 72 * relief * hills * ridges * wild
        rough = ramp(self.road, 3, 26) * ramp(self.village, LEVEL + 4, 110)
        heights += (
            rough * (0.4 + 1.5 * hills * wild) * (self.clouds("knolls", 21) + 0.3 * self.clouds("bumps", 7))
        )
        # Multiples of a power of two survive recentring in float32, so patches still meet exactly.
        return np.round(heights * 1024) / 1024

    def _at(self, site: Site, purpose: str, width: float) -> float:
        """The noise at a village, which may lie outside the grid."""
        axis = np.sort([site.x, site.z])
        return float(self.chance.clouds(purpose, axis, width)[int(site.z > site.x), int(site.x >= site.z)])
