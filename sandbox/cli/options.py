"""Options that several commands share. Those for settings derive from the settings' own classes."""

import argparse
import dataclasses
from pathlib import Path
from typing import Any

import sandbox
from sandbox.errors import InputError
from sandbox.frames.settings import Settings
from sandbox.streaming.settings import Streaming

POINT: dict[str, Any] = {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z")}
_COLOUR: dict[str, Any] = {"type": float, "nargs": 3, "metavar": ("R", "G", "B")}
_FORMS: dict[str, dict[str, Any]] = {
    "size": {"type": int, "nargs": 2, "metavar": ("W", "H")},
    "frame": {"metavar": "NAME"},
    "exposure": {"type": float, "metavar": "STOPS"},
    "time": {"type": float, "metavar": "SECONDS"},
    "ray_length": {"type": float, "metavar": "M"},
    "raster_error": {"type": float, "metavar": "PIXELS"},
    "miss": _COLOUR,
}


def add_scene(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "an OBJ, glTF, GLB, PLY, STL or OFF file, world[:seed=N,size=M], or showcase:NAME"
    add("scene", metavar="SCENE", help=f"{meaning} (village, corridor, dungeon or courtyard)")
    add("--up", type=str.lower, choices=("y", "z"), default="y", help="the file's up axis (default: y)")
    add("--scale", type=float, default=1.0, help="metres in a unit of the file (default: 1)")
    add("--file-scene", metavar="NAME", help="which of a glTF file's scenes, by name or number")
    add("--animation", metavar="NAME", help="which of a glTF file's clips plays, by name or number, or none")


def load_scene(options: argparse.Namespace) -> sandbox.Scene:
    if not Path(options.scene).is_file() and (world := _generated(options.scene)):
        if (options.up, options.scale) != ("y", 1):
            raise InputError("--up and --scale are for files; generated scenes are in metres, with Y up")
        if (options.file_scene, options.animation) != (None, None):
            raise InputError("--file-scene and --animation are for glTF files")
        return world
    return sandbox.load(
        options.scene,
        up=options.up,
        scale=options.scale,
        scene=options.file_scene,
        animation=options.animation,
    )


def _generated(text: str) -> sandbox.Scene | None:
    kind, _, name = text.partition(":")
    return sandbox.worlds.showcase(name) if kind == "showcase" else sandbox.worlds.from_spec(text)


def output_name(options: argparse.Namespace, ending: str) -> str:
    # Never just SCENE.png: that is often the scene's own texture.
    generated = options.scene.removeprefix("showcase:").partition(":")[0]
    stem = Path(options.scene).stem if Path(options.scene).is_file() else generated
    return options.output or f"{Path(stem).name}-{ending}"


def add_path(parser: argparse.ArgumentParser, frames: int, several: bool = False) -> None:
    path = parser.add_argument_group("path")
    meaning = (
        "a JSON file, walk (the default), walk:SEED, orbit, spin, pace or teleport"
        + "; may be repeated" * several
    )
    path.add_argument("--path", metavar="PATH", action="append" if several else "store", help=meaning)
    timing = path if several else path.add_mutually_exclusive_group()
    timing.add_argument(
        "--frames", type=int, metavar="N", help=f"spread over the whole path (default: {frames})"
    )
    meaning = "in place of a count of frames" + ", or with it for the path's beginning" * several
    timing.add_argument("--speed", type=float, metavar="M/S", help=meaning)
    path.add_argument("--fov", type=float, metavar="DEGREES", help="vertical")


def add_camera(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("camera (default: the file's, or a view found by probing)").add_argument
    add("--eye", **POINT, help="its position")
    add("--target", **POINT, help="a point that it looks at")
    add("--fov", type=float, metavar="DEGREES", help="vertical")


def add_rendering(
    parser: argparse.ArgumentParser,
    several: bool = False,
    required: bool = True,
    without: tuple[str, ...] = (),
    **defaults: Any,
) -> None:
    """Picture, light, and streaming by one policy or `several`, which may be `required`.

    `defaults` are the command's own, and it goes `without` the picture's settings of these names.
    """
    _add_fields(parser.add_argument_group("picture"), Settings, defaults, without)
    light = parser.add_argument_group("light")
    light.add_argument("--sun", **POINT, help="the direction towards the sun")
    light.add_argument("--sun-irradiance", type=float, metavar="E", help="facing the sun; 0 for no sun")
    skies = light.add_mutually_exclusive_group()
    skies.add_argument("--sky", **_COLOUR, help="a uniform sky's radiance")
    skies.add_argument("--sky-map", dest="sky", metavar="FILE", help="an equirectangular .hdr or .exr")
    streaming = parser.add_argument_group("streaming")
    meaning = "what rays may meet, as in radius:100, tiles:size=64,radius=150 or file.py:function"
    if several:
        meaning += "; repeat it for each policy" + " (default: all)" * (not required)
        streaming.add_argument("--policy", metavar="SPEC", action="append", required=required, help=meaning)
    else:
        streaming.add_argument("--policy", metavar="SPEC", default="all", help=f"{meaning} (default: all)")
    _add_fields(streaming, Streaming, defaults)
    parser.add_argument("--backend", choices=("auto", "cpu", "cuda"), default="auto", help="(default: auto)")


def _add_fields(group: Any, kind: Any, defaults: dict[str, Any], without: tuple[str, ...] = ()) -> None:
    for setting in (setting for setting in dataclasses.fields(kind) if setting.name not in without):
        name, flag, form = setting.name, setting.name.replace("_", "-"), dict(setting.metadata)
        default = defaults.get(name, setting.default)
        if default is True:
            group.add_argument(
                f"--no-{flag}", dest=name, action="store_false", default=None, help=f"do not {form['help']}"
            )
            continue
        if default is False:
            group.add_argument(f"--{flag}", action="store_true", default=None, help=form["help"])
            continue
        as_typed = " ".join(map(str, default)) if isinstance(default, tuple) else default
        form["help"] += "" if default is None else f" (default: {as_typed})"
        group.add_argument(f"--{flag}", **(_FORMS.get(name) or {"type": int, "metavar": "N"}) | form)


def rendering(options: argparse.Namespace, output: Path | None = None) -> dict[str, Any]:
    """The keywords that were given, for `trace` and its like, checked before a scene is read."""
    keywords: dict[str, Any] = {}
    for kind in (Settings, Streaming):
        values = {setting.name: vars(options).get(setting.name) for setting in dataclasses.fields(kind)}
        given = {name: value for name, value in values.items() if value is not None}
        checked = kind(**given)
        keywords |= given
        if "frame" in given:  # so that a recipe's file is run once
            keywords["frame"] = vars(checked)["frame"]
    if output and isinstance(options.sky, str) and Path(options.sky).resolve() == output.resolve():
        raise InputError(f"cannot write {output}: it is the sky map")
    keywords |= {name: getattr(options, name) for name in ("sun", "sun_irradiance", "sky", "backend")}
    if isinstance(options.policy, list | None):
        return keywords
    return keywords | {"policy": None if options.policy == "all" else sandbox.policies.parse(options.policy)}
