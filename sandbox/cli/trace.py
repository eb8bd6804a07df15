"""Render a picture of a scene."""

import argparse
import dataclasses
import time
from pathlib import Path
from typing import Any

import sandbox
from sandbox.errors import InputError
from sandbox.formats.output import check_output_path
from sandbox.frames.settings import CHANNELS, Settings

_POINT: dict[str, Any] = {"type": float, "nargs": 3, "metavar": ("X", "Y", "Z")}
_SETTINGS: dict[str, dict[str, Any]] = {
    "size": {"type": int, "nargs": 2, "metavar": ("W", "H")},
    "frame": {"metavar": "NAME"},
    "exposure": {"type": float, "metavar": "STOPS"},
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="a .png, or a linear .exr (default: SCENE-trace.png, here)")
    add("--channel", action="append", default=[], choices=(*CHANNELS, "all"), metavar="NAME",
        help=f"also write FILE.NAME.png or .exr; may be repeated: {', '.join(CHANNELS)} or all")  # fmt: skip
    for setting in dataclasses.fields(Settings):
        name, default, meaning = setting.name, setting.default, setting.metadata["help"]
        if default is True:
            add(f"--no-{name}", dest=name, action="store_false", help=f"do not {meaning}")
        else:
            as_typed = " ".join(map(str, default)) if isinstance(default, tuple) else default
            meaning += "" if default is None else f" (default: {as_typed})"
            add(
                f"--{name}",
                default=default,
                help=meaning,
                **_SETTINGS.get(name, {"type": int, "metavar": "N"}),
            )
    add(
        "--eye",
        **_POINT,
        help="the camera's position (default: the file's camera, or a view found by probing)",
    )
    add("--target", **_POINT, help="a point that it looks at")
    add("--fov", type=float, metavar="DEGREES", help="vertical")
    add("--sun", **_POINT, help="the direction towards the sun")
    add("--sun-irradiance", type=float, metavar="E", help="on a surface that faces the sun; 0 for no sun")
    skies = parser.add_mutually_exclusive_group()
    skies.add_argument("--sky", type=float, nargs=3, metavar=("R", "G", "B"), help="a uniform sky's radiance")
    skies.add_argument("--sky-map", dest="sky", metavar="FILE", help="an equirectangular .hdr or .exr")
    add("--backend", choices=("auto", "cpu", "cuda"), default="auto", help="(default: auto)")


def run(options: argparse.Namespace) -> None:
    began = time.perf_counter()
    settings = Settings(
        **{setting.name: getattr(options, setting.name) for setting in dataclasses.fields(Settings)}
    )
    # Not SCENE.png: that is often the scene's own texture.
    output = check_output_path(options.output or f"{Path(options.scene).stem}-trace.png")
    names = CHANNELS if "all" in options.channel else options.channel
    extras = {name: check_output_path(output.with_suffix(f".{name}{output.suffix}")) for name in names}
    if isinstance(options.sky, str) and Path(options.sky).resolve() == output.resolve():
        raise InputError(f"cannot write {output}: it is the sky map")
    scene = sandbox.load(options.scene, up=options.up, scale=options.scale)

    view = {name: getattr(options, name) for name in ("eye", "target", "fov")}
    light = {name: getattr(options, name) for name in ("sun", "sun_irradiance", "sky")}
    picture = sandbox.trace(scene, **view, **light, backend=options.backend, progress=True, **vars(settings))
    picture.save(output)
    for name, path in extras.items():
        picture.channel(name).save(path)
    print(
        f"Wrote {', '.join(map(str, [output, *extras.values()]))}: {settings.size[0]} x {settings.size[1]}, "
        f"{settings.frame} frame, {settings.spp} spp, {settings.bounces} bounces, "
        f"{scene.triangle_count:,} triangles, in {time.perf_counter() - began:.1f} s on {picture.backend}."
    )
