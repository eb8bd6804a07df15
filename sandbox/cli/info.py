"""Describe a scene."""

import argparse
import json
from collections.abc import Callable
from typing import Any

from sandbox.cli.options import load_scene
from sandbox.formats import choices
from sandbox.scene.describe import describe, describe_lights

_LISTED = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")


def run(options: argparse.Namespace) -> None:
    scene = load_scene(options)
    facts: dict[str, Any] = describe(scene) | {"lights": describe_lights(scene)}
    facts |= choices(options.scene, options.file_scene, options.animation)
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
    for name, material in materials[:_LISTED]:
        line = f"  {name!r}: {material['area']:,.4g} m2, diffuse {_numbers(material['diffuse'], 3)}"
        if any(material["emission"]):
            line += f", emission {_numbers(material['emission'], 3)}"
        if material["diffuse_texture"]:
            line += f", texture {material['diffuse_texture']!r}"
        print(line)
    if len(materials) > _LISTED:
        print(f"  and {len(materials) - _LISTED:,} smaller ones; --json lists all")
    _list("lights", facts["lights"], _light)
    _list("animations", facts["animations"], _clip)
    if len(facts["scenes"]) > 1:
        _list("scenes", facts["scenes"], lambda entry: "shown" if entry["shown"] else "not shown")


def _list(title: str, entries: list[dict[str, Any]], words: Callable[[dict[str, Any]], str]) -> None:
    if entries:
        print(f"{title:10} {len(entries):,}")
    for number, entry in enumerate(entries[:_LISTED]):
        print(f"  {number} {entry['name']!r}: {words(entry)}")
    if len(entries) > _LISTED:
        print(f"  and {len(entries) - _LISTED:,} more; --json lists all")


def _light(light: dict[str, Any]) -> str:
    words = f"{light['kind']}, intensity {_numbers(light['intensity'], 3)}"
    if light["kind"] != "directional":
        words += f", at {_numbers(light['position'], 4)}"
    if light["kind"] != "point":
        words += f", along {_numbers(light['direction'], 3)}"
    return words


def _clip(clip: dict[str, Any]) -> str:
    return (
        "broken" if clip["duration"] is None else f"{clip['duration']:.4g} s" + ", playing" * clip["playing"]
    )


def _numbers(values: list[float], digits: int) -> str:
    return "(" + ", ".join(f"{value:.{digits}g}" for value in values) + ")"
