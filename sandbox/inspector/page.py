"""An inspection's pictures, and the one page that holds them."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from sandbox.formats.output import encode_jpeg
from sandbox.inspector.faults.kinds import FAULTS
from sandbox.inspector.plate import Plate, memory
from sandbox.inspector.views import boxes_in_view
from sandbox.policies.request import name_of
from sandbox.study.showing.templates import template

if TYPE_CHECKING:
    from sandbox.inspector.inspection import Inspection

TABS = {
    "blas": "BLAS",
    "lod": "LOD",
    "difference": "Difference",
    "cost": "Traversal cost",
    "hits": "GI hits",
    "faults": "Faults",
    "changes": "Changes",
}
_DEEPEST, _ROWS = 12, 50


def plates_of(inspection: "Inspection") -> dict[str, Plate]:
    """By the stem of each one's file."""
    sight = inspection.sight(inspection.viewpoint)
    plates = {name: inspection.plate(sight, name) for name in ("beside", *TABS, "tiles", "map", "boxes")}
    for depth in range(1, len(boxes_in_view(sight, _DEEPEST))):
        plates[f"boxes-{depth}"] = inspection.plate(sight, "boxes", depth=depth)
    if inspection.viewpoint != inspection.player:
        sight = inspection.sight(inspection.player)
        plates |= {f"player-{name}": inspection.plate(sight, name) for name in ("beside", "cost")}
    width, height = (max(side * 2 // 3, 1) for side in inspection.view_size)
    # In the order of frames, since going back means streaming the path again.
    for fault in inspection.flagged.drop_duplicates("fault").sort_values("frame")["fault"]:
        plates[f"fault-{fault}"] = inspection.show(fault, size=(width, height))
    return plates


def page(inspection: "Inspection", plates: dict[str, Plate]) -> str:
    table = inspection.table
    return template(
        Path(__file__).with_name("page.html"), grouped="{:,.0f}".format, memory=memory, point=_point
    ).render(
        inspection=inspection,
        policy=name_of(inspection.policy),
        pictures={
            name: base64.b64encode(encode_jpeg(Image.fromarray(plate.pixels))).decode()
            for name, plate in plates.items()
        },
        plates=plates,
        tabs=TABS,
        faults=FAULTS,
        findings=inspection.findings.to_dict("records"),
        groups=inspection.groups.to_dict("records"),
        rows=table[table["bytes"] > 0][:_ROWS].to_dict("records"),
        resident=int((table["bytes"] > 0).sum()),
    )


def _point(point: tuple[float, ...]) -> str:
    return " ".join(f"{x:.7g}" for x in point)
