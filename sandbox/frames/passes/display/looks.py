"""Generated colour lookup tables, from sRGB to sRGB."""

import numpy as np

from sandbox.formats.cube import identity_table

# Each has a saturation, a contrast, and what it adds to shadows and to highlights.
LOOKS = {
    "neutral": (1.0, 0.0, (0, 0, 0), (0, 0, 0)),
    "warm": (1.05, 0.15, (0.01, 0, -0.01), (0.03, 0.005, -0.035)),
    "cold": (0.8, 0.15, (-0.04, 0.005, 0.04), (-0.02, 0.005, 0.02)),
    "teal-orange": (1.05, 0.2, (-0.05, 0.01, 0.04), (0.06, 0.005, -0.06)),
    "bleached": (0.55, 0.4, (-0.01, 0.005, 0), (0.01, 0.01, -0.01)),
    "grey": (0.0, 0.2, (0, 0, 0), (0, 0, 0)),
}


def look_table(name: str) -> np.ndarray:
    saturation, contrast, shadows, highlights = LOOKS[name]
    colours = identity_table(33)
    grey = (colours @ (0.2126, 0.7152, 0.0722))[..., None]
    colours = grey + saturation * (colours - grey)
    # Tints peak at a third and two thirds of the way up, and leave black and white alone.
    colours = (colours + 6.75 * grey * (1 - grey) * ((1 - grey) * shadows + grey * highlights)).clip(0, 1)
    return colours + contrast * (colours**2 * (3 - 2 * colours) - colours)
