"""A path rendered to a video, with a map of what is resident."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from sandbox import paths
from sandbox.errors import InputError
from sandbox.formats.output import check_output_path, write_atomically
from sandbox.formats.video import check_video_path, write_video
from sandbox.frames.display import show_radiance
from sandbox.frames.names import FRAMES
from sandbox.frames.progress import Progress
from sandbox.frames.renderer import Renderer, split_settings
from sandbox.frames.settings import FLIGHT
from sandbox.frames.trace import given_lighting, lighting_for_streaming, with_suggestions
from sandbox.paths.path import looking
from sandbox.policies.request import AnyPolicy
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.record import Record
from sandbox.streaming.settings import MEGABYTE
from sandbox.study.resident_map import ResidentMap, inset
from sandbox.worlds import Showcase

_ADAPTATION = 0.08  # the share of the way to its metered exposure that each frame goes


def fly(
    scene: Scene,
    output: str | os.PathLike[str],
    path: paths.Path | None = None,
    *,
    policy: AnyPolicy | str | None = None,
    lighting: Lighting | None = None,
    show_map: bool = True,
    backend: str = "auto",
    progress: bool | None = None,
    **settings: Any,
) -> list[Record]:
    """Write a .gif or .mp4 of the path, by default an automatic walk, and give each frame's record.

    Further keywords are those of `trace`.
    """
    output = check_video_path(output)
    if not isinstance(path, paths.Path | None):
        raise InputError(f"expected a Path, not {type(path).__name__}; sandbox.paths makes them")
    lighting, settings = with_suggestions(scene, lighting, settings)
    lighting = given_lighting(
        lighting, **{name: settings.pop(name, None) for name in ("sun", "sun_irradiance", "sky")}
    )
    settings = FLIGHT | ({"fps": path.fps} if path else {}) | settings
    if settings.get("frame") == "reference":
        raise InputError("fly shows streaming, and the reference frame has everything resident")
    split_settings(policy or "all", settings)
    records: list[Record] = []
    with Progress(progress) as status:
        status.stage("cutting the scene into pieces")
        renderer = Renderer(scene, lighting, policy=policy or "all", backend=backend, **settings)
        streamer, (width, height) = renderer.streamer, renderer.settings.size
        assert streamer is not None
        cameras = path or default_path(scene, frames=120, fps=streamer.settings.fps)
        notes: list[str] = []
        if lighting is None:
            status.stage("checking the light")
            renderer.lighting, notes = lighting_for_streaming(scene, cameras[0], renderer.settings)

        def frames() -> Iterator[np.ndarray]:
            chart, stops = None, None
            for camera in cameras:
                status.count(len(records), len(cameras), "frames")
                picture = renderer.render(camera)
                assert picture.record is not None
                records.append(picture.record)
                stops = (
                    picture.exposure if stops is None else stops + _ADAPTATION * (picture.exposure - stops)
                )
                is_recipe = renderer.settings.frame not in FRAMES  # which shows itself in its own way
                pixels = picture.pixels if is_recipe else show_radiance(picture.linear, stops)
                if show_map:
                    chart = chart or ResidentMap(
                        streamer.bounds, cameras.eyes, max(height * 4 // 9, 1), aspect=width / height
                    )
                    pixels = inset(pixels, chart.of_streamer(streamer, camera), _caption(picture.record))
                yield pixels

        status.stage(f"flying on {renderer.backend}")
        write_video(output, frames(), streamer.settings.fps)
    if cut := [record for record in records if record.cut]:
        worst = max(cut, key=lambda record: record.wanted_bytes)
        notes.append(f"{len(cut):,} frames were over budget. The worst was {worst.frame}: {worst.cut_note()}")
    for note in notes:
        print(note)
    return records


def default_path(scene: Scene, fov: float | None = None, **timing: Any) -> paths.Path:
    """The walk. Along a showcase's, the camera keeps looking at its target."""
    path = paths.from_spec("walk", scene, fov=fov, **timing)
    if not isinstance(scene, Showcase):
        return path
    camera = scene.cameras[0]
    return looking(path.eyes, np.subtract(camera.target, path.eyes), path.fps, fov or camera.fov)


def _caption(record: Record) -> list[str]:
    lines = [f"{record.bytes / MEGABYTE:,.2f} MB, {record.instances:,} pieces"]
    return lines + [f"{record.waiting:,} waiting, {record.cut:,} cut"] * bool(record.waiting or record.cut)


def write_records(path: str | os.PathLike[str], records: Sequence[Record]) -> None:
    """A CSV file with a row for each, and a column of seconds for each stage."""
    rows = [asdict(record) for record in records]
    for row in rows:
        row.update({f"{stage}_seconds": seconds for stage, seconds in row.pop("seconds").items()})
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_atomically(
        check_output_path(path, (".csv",)), lambda file: file.write_text(text.getvalue(), "utf-8")
    )
