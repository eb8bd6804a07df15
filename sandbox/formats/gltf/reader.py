"""From a glTF file to a Scene, or to a list of what it offers."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from sandbox.errors import InputError, SceneWarning
from sandbox.formats.gltf.accessors import Accessors
from sandbox.formats.gltf.cameras import read_cameras
from sandbox.formats.gltf.clips import Clips
from sandbox.formats.gltf.document import Document
from sandbox.formats.gltf.extensions import check_extensions
from sandbox.formats.gltf.instances import read_instances
from sandbox.formats.gltf.levels import Levels
from sandbox.formats.gltf.lights import read_lights
from sandbox.formats.gltf.motion import Motion
from sandbox.formats.gltf.nodes import Hierarchy, shown_nodes, shown_scene
from sandbox.formats.images import read_file
from sandbox.limits import memory_for
from sandbox.scene.scene import Scene

_NOTES_LISTED = 50


def read_gltf(path: Path, scene: str | int | None = None, animation: str | int | None = None) -> Scene:
    """One SceneWarning lists whatever is not shown as the file asks."""
    with _opened(path) as document:
        result = _read_scene(document, path.stem, scene, animation)
    if notes := [f"{what}: {instead}" for what, instead in document.notes.items()]:
        if len(notes) > _NOTES_LISTED:
            notes[_NOTES_LISTED:] = [f"and {len(notes) - _NOTES_LISTED:,} more"]
        warnings.warn(f"{path}: not shown as authored. {'; '.join(notes)}", SceneWarning, stacklevel=2)
    return result


def list_choices(path: Path, scene: str | int | None, animation: str | int | None) -> dict[str, Any]:
    """The file's scenes and clips, as plain values, and which of them `read_gltf` would take."""
    with _opened(path) as document:
        shown = shown_scene(document, scene)
        scenes = [
            {"name": entry.text("name", ""), "shown": number == shown}
            for number, entry in enumerate(document.root.children("scenes"))
        ]
        clips = Clips(document, Accessors(document), Hierarchy(document.nodes))
        playing, animations = clips.playing(animation), []
        for number, entry in enumerate(clips.entries):
            duration = None
            with suppress(InputError):  # a broken clip has none
                duration = clips.duration(entry)
            animations.append(
                {"name": entry.text("name", ""), "duration": duration, "playing": number in playing}
            )
    return {"scenes": scenes, "animations": animations}


@contextmanager
def _opened(path: Path) -> Iterator[Document]:
    with memory_for(path), np.errstate(all="ignore"):  # overflow is reported as an error in the result
        data = read_file(path, str(path))
        try:
            yield Document(data, path.parent)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from error


def _read_scene(document: Document, name: str, scene: str | int | None, animation: str | int | None) -> Scene:
    check_extensions(document)
    accessors, hierarchy = Accessors(document), Hierarchy(document.nodes)
    shown = shown_nodes(document, scene)
    levels = Levels(document, hierarchy, shown)
    shown = [index for index in shown if index not in levels.hidden]
    lights = read_lights(document, shown)
    clips = Clips(document, accessors, hierarchy).playing(animation).values()
    motion = Motion(hierarchy, {target: channel for clip in clips for target, channel in clip.items()})
    if any(motion.moves(index) for index in shown if "camera" in document.nodes[index]):
        document.notes["animated cameras"] = "they stay at rest"
    return Scene(
        *read_instances(document, accessors, hierarchy.world, shown, levels, motion),
        read_cameras(document, shown, hierarchy.world),
        name,
        lights=[light.placed(hierarchy.world[index]) for index, light in lights.items()],
        animation=motion.keyframes(lights),
    )
