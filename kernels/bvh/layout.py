"""How nodes and triangles lie in one pool of memory. Widths suit the back end; sizes are the same on both.

A node is seven rows with a lane for each child: low and high x, y and z, and the children's links.
A link of 0 or more is a node's first row. Any other is a leaf's first slot and its count of triangles,
or, with a count of 0, an entry: an instance whose rays must be transformed.
"""

from dataclasses import dataclass

import numpy as np

from kernels.arrays import Array
from kernels.core.lanes import as_float, as_int
from kernels.launch import func
from kernels.runtime import Static, Vec3, Wide, device, ti

SLOT_BYTES = 40  # a triangle: three corners and a number
ENTRY_BYTES, ENTRY_UNIT = 64, 32  # an entry, and what its place is counted in
GRAIN = 160  # memory is handed out in these, so that a block starts on a slot, a row and an entry's unit
NODE_ROWS, LINK_ROW = 7, 6

COUNT_BITS = 5
MAX_LEAF = (1 << COUNT_BITS) - 1
MAX_POOL_BYTES = ((ENTRY_UNIT << (31 - COUNT_BITS)) // GRAIN - 1) * GRAIN

# Boxes and ray origins are widened by this share of their distance from the origin, which covers rounding.
SLACK = 2.0**-21
_AXES = 0b10_01_00_10_01  # (n + 1) % 3, in two bits for each n


@dataclass
class Bvh:
    nodes: Array
    triangles: Array
    # Four rows each. Three are the inverse's, with the translation. The last is the root link, the instance
    # or BAKED, the instance, and the role.
    entries: Array
    root: int

    @classmethod
    def over(cls, memory: Array) -> "Bvh":
        """An empty tree, whose three arrays are all this memory."""
        triangles = memory.view(np.float32, 2 if leaf_lanes() == 1 else None)
        return cls(memory.view(np.float32, node_width()), triangles, memory.view(np.float32, 4), NOTHING)


def node_width() -> int:
    return device.pick(cpu=8, gpu=4)


def row_bytes() -> int:
    return 4 * node_width()


def leaf_lanes() -> int:
    """How many triangles are tested at once."""
    return device.pick(cpu=8, gpu=1)


def stack_share() -> int:
    """The most of the traversal stack that one tree may need. The builder enforces it."""
    return device.pick(cpu=128, gpu=64)


def stack_depth() -> int:
    """For the tree of tiles, a tile's and a mesh's, and two markers."""
    return 3 * stack_share() + 2


def leaf_link(slot: Wide, count: Wide) -> Wide:
    return ~((slot << COUNT_BITS) | count)


def leaf_slot(link: Wide) -> Wide:
    return ~link >> COUNT_BITS


def leaf_count(link: Wide) -> Wide:
    return ~link & MAX_LEAF


NOTHING, LEAVE_INSTANCE = leaf_link(0, 0), leaf_link(1, 0)
FIRST_ENTRY = 2
ALWAYS, AS_FIRST, AS_SECOND = range(3)  # an entry's role: which paths take it, if its instance has two levels


def entry_link(byte: Wide) -> Wide:
    return leaf_link(byte // ENTRY_UNIT + FIRST_ENTRY, 0)


@func
def store_triangle(triangles: Array, link: int, nth: int, a: Vec3, b: Vec3, c: Vec3, number: int) -> None:
    """A leaf lies in packs of up to `leaf_lanes()`. A pack is ten rows as long as itself, with no padding."""
    words = (a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2], as_float(number))
    lane = nth % leaf_lanes()
    slot, count = leaf_slot(link) + nth - lane, ti.min(leaf_count(link) - nth + lane, leaf_lanes())
    for word in ti.static(range(10)):
        if ti.static(leaf_lanes() == 1):
            triangles[5 * slot + word // 2][word % 2] = words[word]
        else:
            triangles[10 * slot + word * count + lane] = words[word]


@func
def turn_axes(point: Static, last: int) -> Static:
    """Three coordinates, rotated so that axis `last` comes last. As integers: x86 would branch on floats."""
    bits = [as_int(point[k]) for k in ti.static(range(3))]
    return [
        as_float(ti.select(last == 2, bits[k], ti.select(last == 0, bits[k - 2], bits[k - 1])))
        for k in ti.static(range(3))
    ]


@func
def load_corners(triangles: Array, slot: int, count: int, last: int) -> Static:
    """Three corners, their axes as `turn_axes` gives them, each with a lane for every triangle of a pack."""
    if ti.static(leaf_lanes() == 1):
        at = _never_negative(5 * slot)
        p, q, r, s, t = [triangles[at + k] for k in ti.static(range(5))]
        corners = ((p[0], p[1], q[0]), (q[1], r[0], r[1]), (s[0], s[1], t[0]))
        return [turn_axes(corners[k], last) for k in ti.static(range(3))]
    else:
        axes, first = _AXES >> 2 * last, 10 * (slot & 0x3FFFFFF)
        starts = [first + ((axes >> 2 * k) & 3) * count for k in ti.static(range(3))]
        return [
            [_load_row(triangles, starts[k] + 3 * corner * count) for k in ti.static(range(3))]
            for corner in ti.static(range(3))
        ]


@func
def load_number(triangles: Array, slot: int, count: int, lane: int) -> int:
    if ti.static(leaf_lanes() == 1):
        return ti.bit_cast(triangles[5 * slot + 4][1], ti.i32)
    else:
        return ti.bit_cast(triangles[10 * slot + 9 * count + lane], ti.i32)


@func
def _load_row(triangles: Array, place: int) -> Wide:
    return ti.Vector([triangles[place + lane] for lane in ti.static(range(leaf_lanes()))])


def _never_negative(place: Wide) -> Wide:
    # Once the compiler can see that adding to this will not wrap, it merges the loads that follow.
    return place & 0x3FFFFFFF
