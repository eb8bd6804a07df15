"""From frames to the picture that is shown: a channel, refined and exposed."""

import math
from functools import partial

import numpy as np

from sandbox.frames.display import metered_exposure, show_channel, show_radiance
from sandbox.frames.picture import Image, Picture
from sandbox.viewer.refinement import Refinement
from sandbox.viewer.settings import PICTURE

NOISY = (PICTURE, "direct", "indirect")  # the other channels are right at once
_ADAPTATION = 0.4  # seconds, for the exposure to go most of the way


class Darkroom:
    """It outlives renderers, so that the exposure adapts from one to the next."""

    def __init__(self) -> None:
        self._stops: float | None = None
        self.clear()

    def clear(self) -> None:
        self.refinement, self._bytes = Refinement(), Refinement()

    def fade(self) -> None:
        """Start again, from the picture so far."""
        self.refinement, self._bytes = Refinement(self.refinement.mean), Refinement(self._bytes.mean)

    def add(self, picture: Picture, channel: str, is_still: bool) -> None:
        """Only the frames of a still view are gathered."""
        settings, self._channel = picture.settings, channel
        self._linear = picture.linear if channel == PICTURE else picture.channel(channel).linear
        self._pixels = picture.pixels if channel == PICTURE and picture.has_own_display else None
        if is_still and channel in NOISY:
            raw = None
            if channel == PICTURE and settings.denoise and settings.frame == "hybrid":
                raw = picture.channel("direct").linear + picture.channel("indirect").linear
            self._linear = self.refinement.add(self._linear, settings.spp, raw)
            if self._pixels is not None:
                mean = self._bytes.add(self._pixels.astype(np.float32), settings.spp)
                self._pixels = mean.round().astype(np.uint8)
        is_metered = channel == PICTURE and settings.exposure is None
        self._wanted_stops = metered_exposure(self._linear) if is_metered else picture.exposure

    def image(self, seconds: float) -> Image:
        """With so long for the exposure to adapt."""
        linear, pixels, stops = self._linear, self._pixels, self._wanted_stops
        if self._stops is not None:
            stops += (self._stops - stops) * math.exp(-seconds / _ADAPTATION)
        self._stops = stops
        if pixels is not None:
            return Image(linear, lambda _: pixels)
        if self._channel == PICTURE:
            return Image(linear, partial(show_radiance, stops=stops))
        return Image(linear, partial(show_channel, self._channel, stops))
