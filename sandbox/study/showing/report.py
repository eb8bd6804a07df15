"""The report: one page, with its pictures, plots, style and script inside it."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from PIL import Image

from sandbox.formats.output import encode_jpeg
from sandbox.study.answers import Answer, front, ranking_error
from sandbox.study.keeping.rows import Snapshot
from sandbox.study.showing import columns, plots, style
from sandbox.study.showing.templates import template

if TYPE_CHECKING:
    from sandbox.study.study import Study

_PATH_COLOURS = mpl.colormaps["plasma"]
_MOST_DOTS = 200


def page(study: "Study", verdict: Answer) -> str:
    manifest, finished, frames = study.manifest, study.finished, study.frames
    looks = style.looks(manifest["runs"])
    ranked = ranking_error(finished)
    best = set(front(finished, "mean_bytes", ranked)["policy"])
    runs = [
        {
            "number": number,
            "row": row,
            "colour": looks[row["policy"]]["shade"],
            "on_front": row["policy"] in best,
        }
        | {"details": _details(study, row["policy"], frames) if row["status"] == "done" else None}
        for number, (_, row) in enumerate(study.table.iterrows())
    ]
    quality, cost = columns.shown_columns(finished)
    wrong = finished[finished["absolute_error"] > 0]["policy"].tolist()  # those with something to show
    chosen = verdict.policy if verdict.policy in wrong or not wrong else wrong[0]
    return template(Path(__file__).with_name("report.html")).render(
        manifest=manifest,
        first=next(iter(manifest["runs"].values())),
        parameters=study.parameters,
        frame_count=study.frame_count,
        verdict=verdict.sentence,
        runs=runs,
        chosen=chosen,
        recipes=study.has_recipes,
        quality=quality,
        cost=cost,
        interval=columns.interval,
        ranked=(ranked, columns.column(ranked)),
        steps=_steps(study, ranked),
        plots={} if finished.empty else _plots(study),
        signed_scale=_colour_bar(style.SIGNED),
        path_scale=_colour_bar(_PATH_COLOURS),
        shading=finished["shading_bytes"].max(),
    )


def _plots(study: "Study") -> dict[str, str]:
    figures = {name: plots.trade_off(study, name, "error", None) for name in ("mean_bytes", "peak_bytes")}
    if study.has_recipes:
        figures["light_seconds"] = plots.trade_off(study, "light_seconds", "error", None)
    figures["timeline"] = plots.timeline(study, ("error", "flicker", "bytes"), None, legend=False)
    return {name: figure.svg() for name, figure in figures.items()}


def _steps(study: "Study", ranked: str) -> list[tuple[pd.Series, list[str]]]:
    """The front by peak memory, and for each of its policies the smaller ones that tie with it."""
    table = study.finished
    return [
        (row, [name for name in _no_larger(table, row) if study.tie(name, row["policy"])])
        for _, row in front(table, "peak_bytes", ranked).iterrows()
    ]


def _no_larger(table: pd.DataFrame, row: pd.Series) -> list[str]:
    return table[(table["peak_bytes"] <= row["peak_bytes"]) & (table["policy"] != row["policy"])][
        "policy"
    ].tolist()


def _details(study: "Study", policy: str, frames: pd.DataFrame) -> dict[str, Any]:
    blame, own = study.blame(policy), frames[frames["policy"] == policy]
    views = [
        _view(snapshot, own[own["path"] == snapshot.path], blame) | {"sides": plots.sides(study, snapshot)}
        for snapshot in study.snapshots(policy).values()
    ]
    return {
        "blame": blame.to_dict("records"),
        "views": views,
        "source": study.manifest["runs"][policy]["source"],
        "recipe": study.manifest["runs"][policy].get("recipe"),
        "memory": study.memory.loc[policy].to_dict() if study.has_recipes else {},
    }


def _view(snapshot: Snapshot, frames: pd.DataFrame, blame: pd.DataFrame) -> dict[str, Any]:
    signed = style.signed_colours(style.decoded(snapshot.pictures["signed"]))
    files = snapshot.pictures | {"signed": encode_jpeg(Image.fromarray(signed))}
    *corner, width = snapshot.map_square
    frames = frames.iloc[:: -(-len(frames) // _MOST_DOTS)]
    values = frames[snapshot.kind].to_numpy()
    top = values[np.isfinite(values)].max(initial=0)
    shades = map(mpl.colors.to_hex, _PATH_COLOURS(np.minimum(values / (top or 1), 1)))
    places, marks = (
        (100 * (table[["x", "z"]].to_numpy(float) - corner) / width).round(2) for table in (frames, blame)
    )
    return {
        "snapshot": snapshot,
        "pictures": {
            name: f"data:image/jpeg;base64,{base64.b64encode(file).decode()}" for name, file in files.items()
        },
        "dots": list(zip(places.tolist(), shades, frames["frame"], values, strict=True)),
        "marks": marks.tolist()[:5],
        "ticks": style.signed_ticks(snapshot),
        "top": top,
    }


def _colour_bar(colours: Any) -> str:
    return f"linear-gradient(to right, {', '.join(map(mpl.colors.to_hex, colours(np.linspace(0, 1, 17))))})"
