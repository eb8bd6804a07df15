"""The inspector's colours, as sRGB bytes."""

import matplotlib as mpl
import numpy as np

Colour = tuple[int, int, int]

PAPER, INK, WHITE = (13, 16, 22), (236, 240, 246), (255, 255, 255)
CLAY, SLATE, ABSENT = (156, 161, 172), (104, 110, 122), (58, 64, 78)
# Near Okabe and Ito's, which survive colour blindness, but bright enough for a dark ground.
RED, ORANGE, YELLOW, GREEN = (235, 80, 50), (240, 160, 20), (240, 228, 66), (20, 190, 140)
SKY, BLUE, PINK = (110, 195, 245), (50, 120, 235), (240, 110, 200)
HEAT = mpl.colormaps["inferno"]


def distinct_colours(numbers: np.ndarray) -> np.ndarray:
    """Neighbouring numbers get colours that are far apart, and a number always gets the same."""
    steps = (numbers[..., None] % 1_000_003 * np.array([0.61803399, 0.75487767, 0.56984029])) % 1
    return 255 * mpl.colors.hsv_to_rgb(steps * (1, 0.45, 0.25) + (0, 0.35, 0.75))
