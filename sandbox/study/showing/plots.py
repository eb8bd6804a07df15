"""A study's matplotlib figures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib import cm, colors, ticker

from sandbox.errors import InputError
from sandbox.study.answers import front, ranking_error
from sandbox.study.keeping.rows import Snapshot
from sandbox.study.runs import value_text
from sandbox.study.showing import style
from sandbox.study.showing.columns import column, percent
from sandbox.study.showing.style import Figure, short

if TYPE_CHECKING:
    from sandbox.study.study import Study

_MOST_LABELS = 24  # beside points; more would cover each other
_LEGEND_ROWS = 26
_SIDES = {"error": ("Reference", "Policy"), "flicker": ("Last frame's residency", "This frame's")}


def sides(study: "Study", snapshot: Snapshot) -> tuple[str, str]:
    """The titles of its two pictures."""
    return (
        ("Path tracer", "Recipe") if study.has_recipes and snapshot.kind == "error" else _SIDES[snapshot.kind]
    )


def _numbers(table: pd.DataFrame, name: str, like: str | None = None) -> np.ndarray:
    if name not in table or (len(table) and not pd.api.types.is_numeric_dtype(table[name])):
        raise InputError(f"cannot plot {name!r}; there are {', '.join(table.select_dtypes('number'))}")
    return table[name].to_numpy(float) * column(like or name).scale


def _legend(figure: Any, handles: list[Any], labels: list[str], axes: Any = None) -> None:
    """Labels are given outright, or matplotlib would hide those that start with an underscore."""
    where = {"loc": "outside right upper", "ncols": -(-len(labels) // _LEGEND_ROWS)} if axes is None else {}
    if labels:
        legend = (axes or figure).legend(handles, ["-"] * len(labels), **where)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(short(label))


def _legend_width(labels: Sequence[str]) -> float:
    longest = max((len(short(label)) for label in labels), default=0)
    return (0.6 + 0.065 * longest) * -(-len(labels) // _LEGEND_ROWS)


@style.styled()
def trade_off(study: "Study", x: str, y: str, given_axes: Any) -> Figure:
    """A line joins a sweep's values of one parameter: x's own, or else the first."""
    table, runs = study.finished, study.manifest["runs"]
    y = ranking_error(table) if y == "error" else y
    table = table[~np.isnan(_numbers(table, x) + _numbers(table, y))]
    lines: dict[str, list[Any]] = {}
    marks = {}
    for index, name in table["policy"].items():
        others = dict(runs[name]["parameters"])
        along = next((key for key in others if study.parameters[key] == x), next(iter(others), None))
        marks[index] = value_text(others.pop(along)) if along and study.parameters[along] != x else ""
        words = [f"{key}={value_text(value)}" for key, value in others.items() if key != along]
        lines.setdefault(", ".join([runs[name]["family"], *words]), []).append(index)
    looks = style.looks({label: {"family": label} for label in lines})
    size = 5.2 + _legend_width([*lines, "Pareto front"]), max(3.8, 0.18 * min(len(lines), _LEGEND_ROWS) + 0.5)
    axes: Any = given_axes or style.new_figure(*size).subplots()
    handles, spans = [], [_numbers(table, y)]
    for number, (label, rows) in enumerate(lines.items()):
        part, look = table.loc[rows], looks[label]
        xs, ys, bars = _numbers(part, x), _numbers(part, y), None
        if f"{y}_low" in part:
            ends = [_numbers(part, f"{y}_{end}", y) for end in ("low", "high")]
            with np.errstate(invalid="ignore"):
                bars = np.nan_to_num([ys - ends[0], ends[1] - ys], posinf=0)
            spans.append(ends[1])
        drawn = {"color": look["colour"], "marker": look["marker"], "ls": "-" if len(rows) > 1 else "none"}
        handles.append(axes.errorbar(xs, ys, bars, markersize=4.5, lw=1.2, capsize=2.5, **drawn).lines[0])
        for row, point in zip(rows, zip(xs, ys, strict=True), strict=True):
            if marks[row] and sum(map(bool, marks.values())) <= _MOST_LABELS:
                offset, side = ((-4, -9), "right") if number % 2 == 0 else ((4, 4), "left")  # lines run close
                text = {"textcoords": "offset points", "ha": side, "size": 7, "color": look["colour"]}
                axes.annotate(marks[row], point, offset, **text)
    labels = list(lines)
    if x in ("mean_bytes", "peak_bytes") and len(table) > 1:
        best = front(table, x, y)
        xs, ys = _numbers(best, x), _numbers(best, y)
        handles += axes.step(xs, ys, where="post", color="#b4b4b4", lw=4, alpha=0.5, zorder=1)
        labels.append("Pareto front")
    axes.margins(0.07)
    style.fit_scale(axes, "x", _numbers(table, x))
    style.fit_scale(axes, "y", np.concatenate(spans))
    axes.set(xlabel=column(x).label, ylabel=column(y).label)
    _legend(axes.figure, handles, labels, given_axes)
    return axes.figure


@style.styled()
def timeline(
    study: "Study", names: Sequence[str], policies: Sequence[str] | None, legend: bool = True
) -> Figure:
    """Paths follow one another, with a line between them."""
    frames, order = study.frames, list(study.manifest["runs"])
    if unknown := [name for name in policies or () if name not in order]:
        raise InputError(f"the study has no policy {unknown[0]!r}")
    shown = [name for name in policies or order if (frames["policy"] == name).any()]
    starts = np.cumsum([0, *(path["frames"] for path in study.manifest["conditions"]["paths"])])
    size = (6.4 + _legend_width(shown) if legend else 11), 0.5 + 1.6 * len(names)
    figure, looks = style.new_figure(*size), style.looks(study.manifest["runs"])
    panels = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
    for name, axes in zip(names, panels, strict=True):
        handles = []
        name = ranking_error(study.finished) if name == "error" else name
        for policy in shown:
            part = frames[frames["policy"] == policy]
            if name.endswith("flicker"):
                part = part[part["frame"] > 0]
            breaks = np.flatnonzero(np.diff(part["path"])) + 1
            xs, ys = (
                np.insert(values.astype(float), breaks, np.nan)
                for values in (starts[part["path"]] + part["frame"].to_numpy(), _numbers(part, name))
            )
            look, gid = looks[policy], f"run-{order.index(policy)}-{name}"
            marker = "." if len(xs) <= 30 else ""
            handles += axes.plot(
                xs, ys, color=look["shade"], ls=look["dashes"], lw=1.2, marker=marker, gid=gid
            )
        for start in starts[1:-1]:
            axes.axvline(start - 0.5, color="#888888", lw=0.8)
        if shown:
            style.fit_scale(axes, "y", _numbers(frames[frames["policy"].isin(shown)], name), decades=2.5)
        axes.set_ylabel(column(name).label)
    panels[-1].set_xlabel("Frame")
    panels[-1].xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    figure.align_ylabels()
    if legend:
        _legend(figure, handles, shown)
    return figure


@style.styled()
def worst_frame(study: "Study", policy: str, snapshot: Snapshot) -> Figure:
    left, right, signed = (style.decoded(snapshot.pictures[name]) for name in ("left", "right", "signed"))
    figure = style.new_figure(10, 0.6 + min(3.05 * left.shape[0] / left.shape[1], 6))
    panels = figure.subplots(1, 3)
    titles = *sides(study, snapshot), f"{column(snapshot.kind).title}: {percent(snapshot.score)}"
    for axes, picture, title in zip(panels, (left, right, style.signed_colours(signed)), titles, strict=True):
        axes.imshow(picture)
        axes.set_title(title, size=9)
        axes.set_axis_off()
    bar = figure.colorbar(
        cm.ScalarMappable(colors.Normalize(), style.SIGNED), panels[2].inset_axes((1.03, 0, 0.04, 1))
    )
    ticks = style.signed_ticks(snapshot)
    bar.set_ticks(list(ticks), labels=list(ticks.values()))
    figure.suptitle(
        f"{short(policy)}, frame {snapshot.frame}" + f" of path {snapshot.path}" * bool(snapshot.path)
    )
    return figure
