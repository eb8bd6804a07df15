"""Pictures of what a walk found: GI hits, and faults."""

import math

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

from sandbox.frames.settings import Settings
from sandbox.inspector.colours import CLAY, HEAT, RED, SKY
from sandbox.inspector.faults.kinds import FAULTS
from sandbox.inspector.painting import absent_entry, draw_boxes, over_absent
from sandbox.inspector.plate import Legend, Plate, Scale
from sandbox.inspector.sight import Sight
from sandbox.inspector.trees import corners_of
from sandbox.inspector.viewpoint import close_up
from sandbox.inspector.views import Choices, Drawing, beside, plate_of
from sandbox.scene.camera import Camera
from sandbox.streaming.streamer import Streamer
from sandbox.study.showing.style import short

_MOST_BOXES = 200  # of each fault


def hits(sight: Sight, counts: np.ndarray) -> Drawing:
    """`counts` are for each piece."""
    decades, pieces = max(math.ceil(math.log10(max(counts.max(), 1))), 1), sight.traced.piece
    shades = ListedColormap(HEAT(np.linspace(0.2, 1, 256)))  # its darkest would pass for what is absent
    colours = shades(np.log10(np.maximum(counts, 1)) / decades, bytes=True)[:, :3]
    colours[counts == 0] = SKY
    powers = range(0, decades + 1, 1 + decades // 6)
    scale = Scale(shades, {power / decades: f"{10**power:,}" for power in powers})
    legend = Legend(
        "GI rays that ended on each piece, along the path", [(SKY, "none"), *absent_entry(sight)], scale
    )
    return over_absent(sight, colours[pieces]), np.where(pieces < 0, -1, counts[pieces]), legend


def faults(sight: Sight, flagged: pd.DataFrame) -> Drawing:
    """Those that are resident. What is hidden by its nature has a box, which shows through all."""
    streamer, pieces = sight.streamer, sight.traced.piece
    kinds, swatches, boxes = np.zeros(len(streamer.source), int), [], []
    is_resident = streamer.residents.is_linked(np.arange(len(kinds)))
    for number, (name, fault) in enumerate(FAULTS.items(), 1):
        own = np.flatnonzero(
            np.isin(streamer.source, flagged["instance"][flagged["fault"] == name]) & is_resident
        )
        if len(own):
            kinds[own] = np.where(kinds[own], kinds[own], number)
            swatches.append((fault.colour, f"{name}: {len(np.unique(streamer.source[own])):,}"))
            if fault.explains or len(own) <= _MOST_BOXES:
                boxes.append((own[:_MOST_BOXES], fault.colour))
    colours = np.array([CLAY, *(fault.colour for fault in FAULTS.values())])
    pixels = over_absent(sight, colours[kinds[pieces]])
    for own, colour in reversed(boxes):
        draw_boxes(pixels, sight, corners_of(streamer.bounds[own]), colour)
    legend = Legend("Faults that are resident here", [*swatches, (CLAY, "none"), *absent_entry(sight)])
    return pixels, np.where(pieces < 0, -1, kinds[pieces]), legend


def close_look(streamer: Streamer, player: Camera, settings: Settings, row: pd.Series) -> Plate:
    """At the instance of a row of `flagged`, traced beside rasterised."""
    boxes = streamer.bounds[streamer.source == row["instance"]]
    box = np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])
    sight = Sight(streamer, close_up(box, player, from_below=row["fault"] == "buried"), settings)
    sides = [plate_of(sight, side, player, Choices()) for side in ("traced", "rasterised")]
    for side in sides:
        draw_boxes(side.bare, sight, corners_of(box[None]), RED)
    plate = beside(*sides)
    plate.legend.title = (
        f"{short(row['name'])}, instance {row['instance']}, in frame {row['frame']}: {row['reason']}"
    )
    plate.legend.swatches = [(RED, "its box"), *plate.legend.swatches]
    return plate
