"""Writes data/cornell.obj and .mtl: a box in the manner of Cornell's, in metres, open towards +Z."""

import math
from pathlib import Path

Point = tuple[float, float, float]
Quad = list[Point]

WIDTH, HEIGHT, DEPTH = 2.0, 2.0, 2.0
MATERIALS = {
    "white": ["Kd 0.74 0.73 0.70"],
    "red": ["Kd 0.62 0.06 0.05"],
    "green": ["Kd 0.12 0.46 0.11"],
    "lamp": ["Kd 0 0 0", "Ke 18 15 10.5"],
}


def ring(x: float, y: float, z: float, width: float, depth: float, degrees: float = 0) -> Quad:
    """A level rectangle that faces up, from its front left corner."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = [(a * width / 2, b * depth / 2) for a, b in ((-1, 1), (1, 1), (1, -1), (-1, -1))]
    return [(x + a * cos + b * sin, y, z - a * sin + b * cos) for a, b in corners]


def sides(low: Quad, high: Quad) -> list[Quad]:
    """Front, right, back and left, facing outwards."""
    return [[low[i - 1], low[i], high[i], high[i - 1]] for i in (1, 2, 3, 0)]


def block(x: float, z: float, width: float, height: float, degrees: float) -> list[Quad]:
    """It has no underside, which would lie in the plane of the floor."""
    low, high = (ring(x, y, z, width, width, degrees) for y in (0, height))
    return [high, *sides(low, high)]


def objects() -> list[tuple[str, str, list[Quad]]]:
    floor, ceiling = (ring(0, y, 0, WIDTH, DEPTH) for y in (0, HEIGHT))
    _, right, back, left = (quad[::-1] for quad in sides(floor, ceiling))
    # OBJ emitters shine from both faces. The housing keeps the upper one from lighting the ceiling.
    lamp, lamp_top = (ring(0, y, 0, 0.56, 0.44) for y in (HEIGHT - 0.02, HEIGHT))
    return [
        ("floor", "white", [floor]),
        ("ceiling", "white", [ceiling[::-1]]),
        ("back_wall", "white", [back]),
        ("left_wall", "red", [left]),
        ("right_wall", "green", [right]),
        ("tall_block", "white", block(-0.36, -0.32, 0.58, 1.22, 20)),
        ("short_block", "white", block(0.38, 0.34, 0.6, 0.58, -17)),
        ("lamp", "lamp", [lamp[::-1]]),
        ("lamp_housing", "white", sides(lamp, lamp_top)),
    ]


def files() -> dict[str, str]:
    header = "# Written by data/generators/cornell.py"
    obj, count = [header, "mtllib cornell.mtl"], 0
    for name, material, quads in objects():
        obj += ["", f"o {name}", f"usemtl {material}"]
        obj += [f"v {x:.9g} {y:.9g} {z:.9g}" for quad in quads for x, y, z in quad]
        for _ in quads:
            obj.append(f"f {count + 1} {count + 2} {count + 3} {count + 4}")
            count += 4
    mtl = [header]
    for name, lines in MATERIALS.items():
        mtl += ["", f"newmtl {name}", *lines]
    return {"cornell.obj": "\n".join(obj) + "\n", "cornell.mtl": "\n".join(mtl) + "\n"}


if __name__ == "__main__":
    for file_name, text in files().items():
        (Path(__file__).parents[1] / file_name).write_text(text, newline="\n")
