"""What all plots share: a figure that shows itself, colours, scales, and the signed colour map."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import colors, figure, ticker
from PIL import Image

from sandbox.study.keeping.rows import Snapshot

# Okabe and Ito's colours, which survive colour blindness, and then more.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c6d31", "#7b3fa0")
_MARKERS = "osD^vPX<>hp"
_DASHES = ("-", "--", ":", "-.")
SIGNED = mpl.colormaps["RdBu_r"]
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # names are text, even with a $ in them
    "text.usetex": False,
}


class Figure(figure.Figure):
    """Shows itself in a notebook, without pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()

    def svg(self) -> str:
        """An element for a web page. Its text is left to the browser, which has fonts for every script."""
        file = io.StringIO()
        with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "report"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            self.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return "<svg" + file.getvalue().partition("<svg")[2]


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE):
        yield


def new_figure(width: float, height: float) -> Figure:
    return Figure((width, height), dpi=110, layout="constrained")


def looks(runs: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each run: its family's colour, marker and dashes, and its own shade of that colour."""
    families: dict[str, list[str]] = {}
    for name, run in runs.items():
        families.setdefault(run["family"], []).append(name)
    found = {}
    for number, (names, colour, marker) in enumerate(
        zip(families.values(), cycle(_COLOURS), cycle(_MARKERS))
    ):
        own = np.array(colors.to_rgb(colour))
        shades: Any = colors.LinearSegmentedColormap.from_list("", [0.55 + 0.45 * own, own, 0.35 * own])
        shades = mpl.colormaps["viridis_r"] if len(families) == 1 else shades
        for name, place in zip(names, np.linspace(0.08, 1, len(names)), strict=True):
            shade = colors.to_hex(shades(place)) if len(names) > 1 else colour
            dashes = _DASHES[number // len(_COLOURS) % len(_DASHES)]
            found[name] = {"colour": colour, "marker": marker, "shade": shade, "dashes": dashes}
    return found


def short(name: str) -> str:
    name = " ".join("".join(sign if sign.isprintable() else " " for sign in name).split())
    return name if len(name) <= 40 else f"{name[:24]}…{name[-15:]}"


def fit_scale(axes: Any, which: str, values: np.ndarray, decades: float = 4) -> None:
    """Linear from 0, or logarithmic if the values are far apart; then with a linear foot if one is 0."""
    values = values[np.isfinite(values)]
    positive, axis = values[values > 0], getattr(axes, f"{which}axis")
    set_scale, set_limits = getattr(axes, f"set_{which}scale"), getattr(axes, f"set_{which}lim")
    if len(positive) == 0 or values.min() < 0 or positive.max() < 15 * positive.min():
        if values.min(initial=0) == 0:
            top = values.max(initial=0) or 1
            set_limits(-0.03 * top, 1.08 * top)
        return
    least = max(positive.min(), positive.max() / 10**decades)
    steps = (1, 2, 5) if positive.max() < min(300, 10 ** (decades - 0.7)) * least else (1,)
    if least > values.min():
        foot = 10.0 ** math.floor(math.log10(least))
        set_scale("symlog", linthresh=foot, linscale=0.5)
        set_limits(-0.25 * foot, 1.5 * positive.max())
        ticks = [step * foot * 10**power for power in range(7) for step in steps]
        axis.set_major_locator(ticker.FixedLocator([0, *ticks]))
    else:
        set_scale("log")
        axis.set_major_locator(ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_locator(ticker.NullLocator())


def decoded(file: bytes) -> np.ndarray:
    with Image.open(io.BytesIO(file), formats=["JPEG"]) as picture:
        return np.asarray(picture)


def signed_colours(codes: np.ndarray) -> np.ndarray:
    """Red where it is too bright, and blue where too dark, from a snapshot's grey."""
    return SIGNED((np.arange(256) - 1) / 254, bytes=True)[:, :3].take(codes, axis=0)


def signed_ticks(snapshot: Snapshot) -> dict[float, str]:
    """Labels for places along the colour map, from 0 to 1. Against a black reference there is no scale."""
    if math.isinf(snapshot.score):
        return {0: "darker", 0.5: "0", 1: "brighter"}
    places = {0.5 + 0.5 * math.copysign(abs(x) ** 0.5, x): x for x in (-1, -0.25, -0.05, 0, 0.05, 0.25, 1)}
    return {place: f"{x * snapshot.full_scale:+.0%}" if x else "0" for place, x in places.items()}
