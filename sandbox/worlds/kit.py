"""Every mesh that a world places more than once."""

from sandbox.worlds import houses, rocks, towers
from sandbox.worlds.chance import Chance
from sandbox.worlds.palette import Palette
from sandbox.worlds.plants import Flora
from sandbox.worlds.props import Props

_HOUSES = 12


class Kit:
    def __init__(self, chance: Chance) -> None:
        self.palette = palette = Palette(chance)
        self.flora = Flora(chance, palette)
        self.props = Props(palette, chance.stream("props"))
        random = chance.stream("buildings")
        self.houses = [
            houses.house(f"house {i + 1}", 2 if i % 3 else 1, palette, random) for i in range(_HOUSES)
        ]
        self.belfries = [towers.belfry(f"belfry {i + 1}", palette, random) for i in range(2)]
        self.keep = towers.keep("keep", palette, random)
        self.windmill = towers.windmill("windmill", palette, random)
        random = chance.stream("rocks")
        self.boulders = [rocks.boulder(f"boulder {i + 1}", palette, random) for i in range(6)]
        self.crags = [rocks.crag(f"crag {i + 1}", palette, random) for i in range(5)]
