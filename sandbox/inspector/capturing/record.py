"""`capture`: a frame as a page, with every pass in order."""

import base64
import html
import os
import time
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from sandbox.formats.output import check_output_path, encode_jpeg, write_atomically
from sandbox.frames.picture import Picture
from sandbox.frames.renderer import Renderer
from sandbox.frames.trace import trace
from sandbox.inspector.capturing.pictures import Painter
from sandbox.inspector.capturing.recorder import Recorder
from sandbox.inspector.plate import memory
from sandbox.policies.request import name_of
from sandbox.scene.camera import Camera
from sandbox.scene.scene import Scene
from sandbox.study.showing.templates import template

_WIDEST = 1280  # pixels of a picture on the page


class Capture:
    """`table` has a row for each pass, and `pictures` its pictures by caption. `picture` is `trace`'s."""

    def __init__(self, scene: str, picture: Picture, recorder: Recorder, timed: int, seconds: float) -> None:
        self.scene, self.picture, self.seconds = scene, picture, seconds
        self.pictures = [call.pictures for call in recorder.calls]
        rows = [
            (
                call.name,
                call.depth,
                min(call.seconds[-1 - timed : -1] or call.seconds),
                call.kept_bytes,
                call.new_bytes,
            )
            for call in recorder.calls
        ]
        self.table = pd.DataFrame(rows, columns=["pass", "depth", "seconds", "kept_bytes", "new_bytes"])

    def page(self) -> str:
        frame, outer = self.picture.settings.frame, self.table[self.table["depth"] == 0]
        return template(Path(__file__).with_name("page.html"), memory=memory, jpeg=_as_jpeg).render(
            capture=self,
            frame=frame if isinstance(frame, str) else name_of(frame),
            rows=list(zip(self.table.to_dict("records"), self.pictures, strict=True)),
            passes=len(outer),
            longest=max(outer["seconds"], default=1),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        path = check_output_path(path, (".html",))
        page = self.page().encode("utf-8", "backslashreplace")
        write_atomically(path, lambda file: file.write_bytes(page))

    def _repr_html_(self) -> str:
        page = html.escape(self.page())
        return f'<iframe sandbox style="width:100%;height:70vh;border:0" srcdoc="{page}"></iframe>'


def capture(scene: Scene, camera: Camera | None = None, **keywords: Any) -> Capture:
    """Record a frame. It takes the keywords of `trace`.

    The frame is a later one of a still camera, so its times hold no compiling or baking, and what a pass
    caches, such as a shadow map, is not drawn again.
    """
    recorder, renderers = Recorder(), []

    def watch(renderer: Renderer) -> None:
        renderer.watcher = recorder
        renderers.append(renderer)

    with recorder.frame():
        picture = trace(scene, camera, on_renderer=watch, **keywords)
    renderer = renderers.pop()

    def render() -> float:
        began = time.perf_counter()
        renderer.render(picture.camera, recorder.next_sample, time=picture.settings.time)
        return time.perf_counter() - began

    seconds: list[float] = []
    # The first of these still compiles the passes that use history.
    while len(seconds) < 2 or (len(seconds) < 20 and sum(seconds) < 1):
        with recorder.frame():
            seconds.append(render())
    with recorder.frame(Painter(picture.exposure, picture.settings.spp)):
        render()
    return Capture(scene.name, picture, recorder, len(seconds), min(seconds))


def _as_jpeg(pixels: Any) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((_WIDEST, _WIDEST))
    return base64.b64encode(encode_jpeg(image)).decode()
