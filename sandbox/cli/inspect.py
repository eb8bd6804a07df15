"""Show what rays meet, and audit it for wasted and wrong content along a path."""

import argparse
import time

import sandbox
from sandbox.cli import options as shared
from sandbox.inspector.defaults import AUDIT, FRAMES, UNUSED, VIEW_SIZE

_OWN = ("player", "frames", "speed", "fov", "at", "since", "eye", "target", "view_size")


def add_options(parser: argparse.ArgumentParser) -> None:
    meaning = "for the page, pictures and tables (default: SCENE-inspection, or SCENE-inspection-2 and so on)"
    parser.add_argument("-o", "--output", metavar="FOLDER", help=meaning)
    add = parser.add_argument_group("the player, and the viewpoint of the pictures").add_argument
    meaning = (
        "in place of a path: turn round here; if repeated, walk through these points and stop at the last"
    )
    add("--player", **shared.POINT, action="append", help=meaning)
    add(
        "--at",
        type=int,
        metavar="FRAME",
        help="where the player stops; -1 is the last (default: a telling one)",
    )
    add("--since", type=int, metavar="FRAME", help="changes are from this frame (default: a telling one)")
    add("--eye", **shared.POINT, help="(default: behind and above the player; indoors, the player's)")
    add("--target", **shared.POINT, help="a point that it looks at")
    meaning = "of the pictures; --size is of the audit's frames (default: {} {})".format(*VIEW_SIZE)
    add("--view-size", type=int, nargs=2, default=VIEW_SIZE, metavar=("W", "H"), help=meaning)
    shared.add_path(parser, FRAMES)
    shared.add_rendering(parser, **AUDIT)
    for action in parser._actions:
        if action.dest in UNUSED:
            action.help = argparse.SUPPRESS


def run(options: argparse.Namespace) -> None:
    from sandbox.inspector.folder import chosen

    began = time.perf_counter()
    folder = chosen(shared.output_name(options, "inspection"), numbered=not options.output)
    keywords = shared.rendering(options, folder) | {name: getattr(options, name) for name in _OWN}
    scene = shared.load_scene(options)

    from sandbox.device.backend import use_backend
    from sandbox.frames.progress import Progress

    inspection = sandbox.inspect(scene, path=options.path, progress=True, **keywords)
    with Progress(True) as status:
        status.stage("drawing the pictures")
        page = inspection.save(folder, numbered=not options.output)
    print(inspection)
    print(
        f"Wrote {page}, with its pictures and tables beside it, "
        f"in {time.perf_counter() - began:.1f} s on {use_backend(options.backend)}."
    )
