"""Describe a scene."""

import argparse
import json

from sandbox.cli.options import load_scene
from sandbox.scene.describe import describe

_MATERIALS_LISTED = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(options: argparse.Namespace) -> None:
    facts = describe(load_scene(options))
    if options.json:
        print(json.dumps(facts, indent=1))
        return
    low, high = facts["bounds"]
    for name in ("triangles", "meshes", "instances"):
        print(f"{name:10} {facts[name]:,}")
    print(f"area       {facts['area']:,.6g} m2")
    print(f"bounds     {_numbers(low, 9)} to {_numbers(high, 9)}")
    print(f"size       {_numbers([b - a for a, b in zip(low, high, strict=True)], 4)} m")
    materials = sorted(facts["materials"].items(), key=lambda item: -item[1]["area"])
    print(f"materials  {len(materials):,}")
    for name, material in materials[:_MATERIALS_LISTED]:
        line = f"  {name!r}: {material['area']:,.4g} m2, diffuse {_numbers(material['diffuse'], 3)}"
        if any(material["emission"]):
            line += f", emission {_numbers(material['emission'], 3)}"
        if material["diffuse_texture"]:
            line += f", texture {material['diffuse_texture']!r}"
        print(line)
    if len(materials) > _MATERIALS_LISTED:
        print(f"  and {len(materials) - _MATERIALS_LISTED:,} smaller ones; --json lists all")


def _numbers(values: list[float], digits: int) -> str:
    return "(" + ", ".join(f"{value:.{digits}g}" for value in values) + ")"
