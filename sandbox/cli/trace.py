"""Render a picture of a scene."""

import argparse
import time

import sandbox
from sandbox.cli import options as shared
from sandbox.formats.output import check_output_path
from sandbox.frames.settings import CHANNELS


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="a .png, or a linear .exr (default: SCENE-trace.png, here)")
    meaning = f"also write FILE.NAME.png or .exr; may be repeated: {', '.join(CHANNELS)} or all"
    add("--channel", action="append", default=[], choices=(*CHANNELS, "all"), metavar="NAME", help=meaning)
    add("--capture", metavar="FILE.html", help="also write a page with each pass's pictures, time and memory")
    shared.add_camera(parser)
    shared.add_rendering(parser)


def run(options: argparse.Namespace) -> None:
    began = time.perf_counter()
    output = check_output_path(shared.output_name(options, "trace.png"))
    names = CHANNELS if "all" in options.channel else options.channel
    extras = {name: check_output_path(output.with_suffix(f".{name}{output.suffix}")) for name in names}
    page = None if options.capture is None else check_output_path(options.capture, (".html",))
    keywords = shared.rendering(options, output)
    scene = shared.load_scene(options)

    keywords |= {"eye": options.eye, "target": options.target, "fov": options.fov, "progress": True}
    if page:
        captured = sandbox.capture(scene, **keywords)
        captured.save(page)
    picture = captured.picture if page else sandbox.trace(scene, **keywords)
    picture.save(output)
    for name, path in extras.items():
        picture.channel(name).save(path)
    if picture.record:
        print(f"{picture.record}.")
    settings, written = picture.settings, ", ".join(str(p) for p in (output, *extras.values(), page) if p)
    print(
        f"Wrote {written}: {settings.size[0]} x {settings.size[1]}, "
        f"{settings.frame} frame, {settings.spp} spp, {settings.bounces} bounces, "
        f"{scene.triangle_count:,} triangles, in {time.perf_counter() - began:.1f} s on {picture.backend}."
    )
