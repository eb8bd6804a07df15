"""Boxes as eight lanes: the low corner, a spare, the negated high corner, a spare. A union is one `min`.

The spares of an item's box hold its number, in two halves that floats hold exactly.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import as_int
from kernels.launch import func
from kernels.runtime import FAR, Vec3, Wide, ti


def empty_box() -> Wide:
    return ti.Vector([FAR] * 8)


@func
def item_box(low: Vec3, high: Vec3, item: int) -> Wide:
    return ti.Vector(
        [low[0], low[1], low[2], float(item >> 12), -high[0], -high[1], -high[2], float(item & 4095)]
    )


def item_boxes(corners: np.ndarray) -> np.ndarray:
    """`item_box` on the host, for (n, 2, 3) corners numbered in order."""
    items = np.arange(len(corners))
    return np.column_stack([corners[:, 0], items >> 12, -corners[:, 1], items & 4095])


@func
def item_of(box: Wide) -> int:
    return (int(box[3]) << 12) | int(box[7])


@func
def centre_box(box: Wide) -> Wide:
    """The box that holds only twice this one's centre."""
    return box - ti.Vector([box[4], box[5], box[6], box[7], box[0], box[1], box[2], box[3]])


@func
def half_area(box: Wide) -> float:
    x, y, z = box[0] + box[4], box[1] + box[5], box[2] + box[6]
    return x * y + (x + y) * z


@dataclass
class SharedBoxes:
    """Boxes that many threads grow at once, by their bits: Taichi's atomic minimum of floats is a loop."""

    boxes: Array
    signed: Array
    unsigned: Array

    @classmethod
    def over(cls, boxes: Array) -> "SharedBoxes":
        return cls(boxes, boxes.view(np.int32), boxes.view(np.uint32))


@func
def grow_shared(shared: SharedBoxes, place: int, box: Wide) -> None:
    seen = shared.boxes[place]
    for lane in ti.static((0, 1, 2, 4, 5, 6)):
        if box[lane] < seen[lane]:  # most would change nothing, and an atomic is dear
            bits = as_int(box[lane])
            if bits >= 0:
                ti.atomic_min(shared.signed[8 * place + lane], bits)
            else:
                ti.atomic_max(shared.unsigned[8 * place + lane], ti.u32(bits))
