"""Pictures, which show themselves in Jupyter and save as PNG or EXR."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, partial

import numpy as np

from sandbox.errors import InputError
from sandbox.formats.output import check_output_path, encode_png, write_exr, write_png
from sandbox.frames.display import metered_exposure, show_channel, show_radiance
from sandbox.frames.settings import Settings
from sandbox.scene.camera import Camera
from sandbox.scene.lighting import Lighting
from sandbox.streaming.record import Record


class Image:
    """`linear` holds float32 values, (height, width) or (height, width, n), with the top row first."""

    def __init__(self, linear: np.ndarray, show: Callable[[np.ndarray], np.ndarray]) -> None:
        self.linear, self._show = linear, show

    @cached_property
    def pixels(self) -> np.ndarray:
        """As it is shown: (height, width, 3) uint8, sRGB."""
        return self._show(self.linear)

    def save(self, path: str | os.PathLike[str]) -> None:
        """A .png holds `pixels`, and an .exr `linear`: one value in all of R, G and B, or two in R and G."""
        path = check_output_path(path)
        if path.suffix.lower() == ".png":
            write_png(path, self.pixels)
        elif self.linear.ndim == 2:
            write_exr(path, np.dstack([self.linear] * 3))
        else:
            write_exr(path, np.pad(self.linear, ((0, 0), (0, 0), (0, 3 - self.linear.shape[2]))))

    def _repr_png_(self) -> bytes:
        return encode_png(self.pixels)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.linear.shape[1]} x {self.linear.shape[0]}>"


class Picture(Image):
    """A rendered frame: `linear` is radiance. `notes` say what was chosen on the caller's behalf.

    If it was streamed, `record` says what that cost.
    """

    def __init__(
        self,
        linear: np.ndarray,
        camera: Camera,
        settings: Settings,
        lighting: Lighting,
        backend: str,
        channels: Mapping[str, Callable[[], np.ndarray]],
        record: Record | None = None,
        show: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        super().__init__(linear, show or partial(show_radiance, stops=settings.exposure))
        self.camera, self.settings, self.lighting, self.backend = camera, settings, lighting, backend
        self.has_own_display = show is not None  # if a recipe made `pixels`
        self.notes: list[str] = []
        self._channels, self.record = channels, record

    @cached_property
    def exposure(self) -> float:
        """In stops."""
        return metered_exposure(self.linear) if self.settings.exposure is None else self.settings.exposure

    def channel(self, name: str) -> Image:
        """`direct` or `indirect` light before denoising, or a GBuffer channel at the pixels' centres."""
        if name not in self._channels:
            raise InputError(
                f"there is no channel called {name!r}; the channels are {', '.join(self._channels)}"
            )
        return Image(self._channels[name](), partial(show_channel, name, self.exposure))
