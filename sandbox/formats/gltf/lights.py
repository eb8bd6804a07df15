"""KHR_lights_punctual."""

import math
from typing import Literal

from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.entry import Entry
from sandbox.limits import check_limit
from sandbox.scene.light import Light

_NAME = "KHR_lights_punctual"
_KINDS: dict[str, Literal["point", "spot", "directional"]] = {
    "point": "point",
    "spot": "spot",
    "directional": "directional",
}


def read_lights(document: Document, shown: list[int]) -> dict[int, Light]:
    """By node, and in that node's frame."""
    entries = document.root.extension(_NAME).children("lights")
    nodes = document.nodes
    holders = {index: nodes[index].extension(_NAME) for index in shown if nodes[index].has_extension(_NAME)}
    used = {index: holder.follow("light", entries) for index, holder in holders.items() if "light" in holder}
    check_limit("lights", len(used), "the scene")
    lights = {entry: _light(entry) for entry in dict.fromkeys(used.values())}
    return {index: lights[entry] for index, entry in used.items()}


def _light(entry: Entry) -> Light:
    kind, cone = entry.choice("type", _KINDS), entry.child("spot")
    red, green, blue = (entry.number("intensity", 1) * share for share in entry.numbers("color", (1, 1, 1)))
    # Exporters round pi / 2 upwards, and write a range of 0 for none.
    outer = min(math.degrees(cone.number("outerConeAngle", math.pi / 4)), 90)
    return Light(
        kind,
        (red, green, blue),
        range=None if kind == "directional" else entry.number("range", 0) or None,
        inner_angle=min(math.degrees(cone.number("innerConeAngle", 0)), outer),
        outer_angle=outer,
        name=entry.text("name", "") or entry.place.rpartition(".")[2],
    )
