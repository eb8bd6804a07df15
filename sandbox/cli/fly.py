"""Render a path through a scene to a video, with a map of what is resident."""

import argparse
import time
from functools import partial

import sandbox
from sandbox.cli import options as shared
from sandbox.formats.output import check_output_path
from sandbox.formats.video import check_video_path
from sandbox.frames.settings import FLIGHT
from sandbox.streaming.settings import MEGABYTE, Streaming

_FRAMES = 120


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", help="a .gif or .mp4 (default: SCENE-fly.gif, here)")
    add("--csv", metavar="FILE", help="also write each frame's bytes, work and times")
    add("--no-map", dest="show_map", action="store_false", help="leave out the map")
    shared.add_path(parser, _FRAMES)
    shared.add_rendering(parser, **FLIGHT)


def run(options: argparse.Namespace) -> None:
    began = time.perf_counter()
    output = check_video_path(shared.output_name(options, "fly.gif"))
    table = options.csv and check_output_path(options.csv, (".csv",))
    keywords = shared.rendering(options, output)
    scene = shared.load_scene(options)

    from sandbox.device.backend import use_backend
    from sandbox.frames.progress import Progress
    from sandbox.study.flight import default_path, write_records

    frames = _FRAMES if options.frames is None and options.speed is None else options.frames
    with Progress(True) as status:
        backend = use_backend(options.backend)
        status.stage("finding the path")
        timing = {"frames": frames, "speed": options.speed, "fps": options.fps or Streaming.fps}
        find = default_path if options.path is None else partial(sandbox.paths.from_spec, options.path)
        path = find(scene, **timing, fov=options.fov, seed=options.seed or 0)
    records = sandbox.fly(scene, output, path, show_map=options.show_map, progress=True, **keywords)
    if table:
        write_records(table, records)
    sizes = [record.bytes / MEGABYTE for record in records]
    print(
        f"Wrote {output}: {len(records):,} frames, "
        f"with {sum(sizes) / len(sizes):,.2f} MB resident on average and "
        f"{max(record.peak_bytes for record in records) / MEGABYTE:,.2f} MB at most, "
        f"in {time.perf_counter() - began:.1f} s on {backend}."
    )
