"""The manifest: all that a study's figures depend on, as JSON."""

import hashlib
import json
import platform
from dataclasses import asdict, fields, is_dataclass
from importlib import metadata
from typing import Any

import numpy as np

from sandbox.errors import json_excerpt
from sandbox.scene.store import source_hash
from sandbox.study.plan import Plan, Run

FORMAT = 1
Manifest = dict[str, Any]


def describe(plan: Plan, notes: list[str]) -> Manifest:
    """Without `machine`, which is known once there is something to measure."""
    scene = plan.scene
    content = (
        scene.meshes,
        scene.instance_mesh,
        scene.transforms,
        scene.instance_names,
        sorted(scene.tags.items()),
    )
    extras = scene.lights, scene.animation, scene.drawn, scene.traced
    conditions = {
        "scene": digest([content, extras]),
        "paths": [
            {"frames": len(path), "fps": path.fps, "cameras": digest(path.rows)} for path in plan.paths
        ],
        "lighting": plan.lighting,
        "seeds": plan.seeds,
        "tags": plan.tags,
    }
    if plan.has_recipes:  # nothing else draws effects
        conditions["recipes"] = True
        conditions["effects"] = digest([(type(effect).__name__, effect) for effect in scene.effects])
    manifest = {
        "format": FORMAT,
        "scene": {"name": scene.name, "triangles": scene.triangle_count, "instances": len(scene.transforms)},
        "notes": notes,
        "conditions": conditions,
        "runs": {name: _described(run) for name, run in plan.runs.items()},
    }
    return json.loads(json.dumps(manifest, default=_as_json))


def _described(run: Run) -> dict[str, Any]:
    entry = {key: value for key, value in vars(run).items() if key not in ("name", "pickled", "recipe")}
    if run.recipe:
        entry["recipe"] = {key: value for key, value in vars(run.recipe).items() if key != "pickled"}
    return entry


def _as_json(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return digest(value)
    return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)


def digest(value: Any, known: dict[int, str] | None = None) -> str:
    """Of the content of arrays, plain values, and tuples, lists and dataclasses of them."""
    known = {} if known is None else known
    if isinstance(value, np.ndarray):
        hasher = hashlib.sha256(f"{value.dtype.str}{value.shape}".encode())
        hasher.update(np.ascontiguousarray(value).data)
        return hasher.hexdigest()
    if is_dataclass(value):
        if id(value) not in known:  # many meshes share a material, and many materials a texture
            known[id(value)] = digest(_given(value), known)
        return known[id(value)]
    if isinstance(value, dict):
        value = list(value.items())
    elif hasattr(value, "__dict__"):  # a user's own animation
        value = [type(value).__qualname__, {k: v for k, v in vars(value).items() if not k.startswith("_")}]
    if isinstance(value, tuple | list) and not all(isinstance(item, str | float | int) for item in value):
        value = [digest(item, known) for item in value]
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _given(value: Any) -> list[tuple[str, Any]]:
    """Fields that are not at their defaults, so that a later version's new fields change no hash."""
    found = [(field, getattr(value, field.name)) for field in fields(value)]
    return [
        (field.name, item)
        for field, item in found
        if isinstance(item, np.ndarray) or (item is not None and item not in ((), field.default))
    ]


def software() -> dict[str, str]:
    """`code` is a hash of the project's source, which changes far more often than its version."""
    versions = {found.name.lower(): found.version for found in metadata.distributions(name="gi-sandbox")}
    return {
        "code": source_hash("kernels", "sandbox"),
        "sandbox": versions.get("gi-sandbox", "not installed"),
        "python": platform.python_version(),
        "numpy": np.__version__,
    }


def first_difference(old: Any, new: Any, where: str = "") -> str | None:
    """In words, as in "settings.spp was 1 and is now 2"."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old | new if where == "tags" else old  # a later version may have more settings
        pairs = [(key, old.get(key), new.get(key)) for key in keys]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and where == "paths":
        pairs = [(str(place), *pair) for place, pair in enumerate(zip(old, new, strict=True))]
    elif old == new:
        return None
    elif len(str(old)) >= 64:  # a hash, or too long to be of help
        return f"{where} has changed"
    else:
        return f"{where} was {json_excerpt(old)} and is now {json_excerpt(new)}"
    found = (first_difference(before, now, f"{where}.{key}".lstrip(".")) for key, before, now in pairs)
    return next(filter(None, found), None)
