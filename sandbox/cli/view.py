"""Walk through a scene in a window."""

import argparse

import sandbox
from sandbox.cli import options as shared
from sandbox.viewer.screens import check_window
from sandbox.viewer.settings import CHANNELS, PICTURE, VIEW


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--channel",
        default=PICTURE,
        choices=CHANNELS,
        metavar="NAME",
        help=f"at first: {', '.join(CHANNELS)}",
    )
    add("--speed", type=float, metavar="M/S", help="of walking (default: by the scene's size, at most 10)")
    add("--no-map", dest="show_map", action="store_false", help="hide the map at first")
    shared.add_camera(parser)
    shared.add_rendering(parser, several=True, required=False, **VIEW)
    parser.epilog = (
        "A still picture refines up to --spp. A moving one gets the resolution that reaches --fps."
    )


def run(options: argparse.Namespace) -> None:
    keywords = shared.rendering(options)
    keywords |= {
        name: getattr(options, name) for name in ("eye", "target", "fov", "channel", "speed", "show_map")
    }
    policies = options.policy and {spec: sandbox.policies.parse(spec) for spec in options.policy}
    check_window()
    scene = shared.load_scene(options)

    from sandbox.frames.trace import as_options

    view = sandbox.view(scene, policy=policies, window=True, progress=True, **keywords)
    print(f"The last view was {as_options(view.camera)}")
