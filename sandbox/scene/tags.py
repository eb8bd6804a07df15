"""Finds out which instances are foliage, terrain, buildings and so on."""

import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from sandbox.errors import InputError
from sandbox.scene import checks
from sandbox.scene.holes import holed_triangles
from sandbox.scene.mesh import Mesh, material_ids
from sandbox.scene.scene import Scene

Patterns = Mapping[str, str | Sequence[str]]

# "Grass" is in neither list: it names the ground as often as it names blades.
DEFAULT_PATTERNS: Patterns = MappingProxyType(
    {
        "terrain": "terrain|ground|landscape|heightfield|heightmap|dirt|soil|sand|gravel",
        "building": "building|house|tower|wall|roof|facade|church|castle|barn|hut",
        "rock": "rock|boulder|cliff|stone|pebble",
        "water": "water|river|lake|ocean|sea|pond",
        "lamp": "lamp|lamppost|streetlamp|streetlight|lantern|torch|candle|bulb|chandelier",
        "foliage": "foliage|vegetation|tree|leaf|leaves|bush|shrub|hedge|fern|ivy|plant|flower|tuft",
    }
)

_LANDSCAPE = ("terrain", "rock", "water", "foliage")
_MATERIAL_SHARE = 0.5  # of a mesh's area, for the name of a material to speak for the mesh
_FOLIAGE_SHARE = 0.25  # less, so that a tree with a stout trunk counts, but no house with a grille
_WORD_EDGE = r"(?:(?<![^\W\d_])|(?![^\W\d_])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]))"
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def tags_of(scene: Scene, patterns: Patterns = DEFAULT_PATTERNS) -> dict[str, np.ndarray]:
    """For each tag, a read-only bool for each instance.

    A pattern is a regular expression or a list of them. It matches whole words, or their plurals, in any
    case, in the names of instances, meshes and materials. Alpha-masked meshes are `foliage`, unless the scene
    has that tag itself. With the default patterns, meshes that glow are `emitter`; but a scene that has tags
    of its own gets nothing from the default patterns.
    """
    guess = patterns is DEFAULT_PATTERNS and not scene.tags
    tags = _named(scene, {} if patterns is DEFAULT_PATTERNS and scene.tags else _compiled(patterns))
    if guess:
        for tag in _LANDSCAPE:  # a "stone wall" or a "Lake House" must not go when the landscape is left out
            tags[tag] &= ~tags["building"]
        tags["emitter"] = np.array([_glows(mesh) for mesh in scene.meshes])[scene.instance_mesh]
    if "foliage" not in scene.tags:
        masked = np.array([_share(mesh, holed_triangles(mesh)) >= _FOLIAGE_SHARE for mesh in scene.meshes])
        tags["foliage"] = masked[scene.instance_mesh] | tags.get("foliage", False)
    for tag, mask in scene.tags.items():
        tags[tag] = mask | tags.get(tag, False)
    return {tag: checks.freeze(mask) for tag, mask in tags.items()}


def _compiled(patterns: Patterns) -> dict[str, re.Pattern]:
    if not isinstance(patterns, Mapping):
        raise InputError(f"patterns must be a dict from tags to patterns, not {type(patterns).__name__}")
    compiled = {}
    for tag, pattern in patterns.items():
        choices = list(pattern) if isinstance(pattern, list | tuple) else [pattern]
        if not choices or not all(isinstance(choice, str) and choice for choice in choices):
            raise InputError(f"the pattern for tag {tag!r} must be text or a list of texts, not {pattern!r}")
        words = "|".join(map(str, choices))
        try:
            re.compile(words)
            compiled[tag] = re.compile(f"{_WORD_EDGE}(?i:(?:{words})(?:s|(?<=[hsx])es)?){_WORD_EDGE}")
        except re.error as error:
            raise InputError(f"the pattern for tag {tag!r} is no regular expression: {error}") from None
    return compiled


def _named(scene: Scene, patterns: dict[str, re.Pattern]) -> dict[str, np.ndarray]:
    if not patterns:
        return {}
    names = [*map(str, scene.instance_names), *(mesh.name for mesh in scene.meshes)]
    if not any(re.search("[0-9]", pattern.pattern) for pattern in patterns.values()):
        # A million numbered names are only a few different ones, once their digits are alike.
        alike = "\0".join(names).translate(_DIGITS_TO_ZERO).split("\0")
        names = alike if len(alike) == len(names) else names
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    name_of = np.fromiter(map(places.__getitem__, names), np.intp, len(names))
    count = len(scene.instance_mesh)
    tags = {}
    for tag, pattern in patterns.items():
        found = np.array([pattern.search(name) is not None for name in places])[name_of]
        materials = {material for material in scene.materials if pattern.search(material.name)}
        share = _FOLIAGE_SHARE if tag == "foliage" else _MATERIAL_SHARE
        for index, mesh in enumerate(scene.meshes if materials else ()):
            chosen = [material in materials for material in mesh.materials]
            if any(chosen):
                found[count + index] |= _share(mesh, np.array(chosen)[material_ids(mesh)]) >= share
        tags[tag] = found[:count] | found[count:][scene.instance_mesh]
    return tags


def _glows(mesh: Mesh) -> bool:
    glowing = [max(material.emission) > 0 for material in mesh.materials]
    return any(glowing) and bool(np.array(glowing)[material_ids(mesh)].any())


def _share(mesh: Mesh, chosen: np.ndarray) -> float:
    """How much of the mesh's area the chosen triangles have."""
    if chosen.all() or not chosen.any():
        return float(chosen[0])
    a, b, c = mesh.positions[mesh.triangles.T]
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    return float(areas[chosen].sum() / areas.sum()) if areas.any() else 0.0
