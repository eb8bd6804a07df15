"""`python -m benchmarks.pareto`: the bytes that `feedback` and the best baselines need for one error."""

import argparse
import contextlib
import os
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import ticker

import sandbox
from benchmarks.workloads import SCENES
from kernels.runtime import start
from sandbox import paths
from sandbox.study.showing.style import Figure, new_figure, styled

TITLES = {"munich": "Munich", "san_francisco": "San Francisco", "world": "2 km world"}
ROWS = 540  # errors of LOD are in pixels of a picture this high, whatever the size that is measured
BUDGETS = {
    "munich": (0.015, 0.025, 0.04, 0.06),
    "san_francisco": (0.05, 0.1, 0.2, 0.4),
    "world": (2, 4, 8, 12),
}

# A baseline has a rule for what is present, and one for levels: a SPEC, or the pixels of `screen_error_lod`.
Baseline = tuple[str, str | float]
_CITY_RULES = [
    *(f"radius:{radius}" for radius in (30, 45, 60, 80, 110, 150, 200, 300)),
    *(f"tiles:{radius},size=32" for radius in (30, 60, 110)),
    *(f"solid_angle:{degrees}" for degrees in (60, 40, 25)),
    *(f"radius:{r} & solid_angle:{d}" for r, d in ((80, 25), (110, 20), (150, 15), (200, 20), (300, 10))),
    *(f"(radius:{r} | solid_angle:{d})" for r, d in ((45, 40), (60, 30), (110, 18))),
]
_WORLD_RULES = [
    *(f"radius:{radius}" for radius in (60, 120, 200, 320, 500)),
    *(f"tiles:{radius},size=32" for radius in (120, 250)),
    *(f"solid_angle:{degrees}" for degrees in (10, 6)),
    *(f"radius:{r} & solid_angle:{d}" for r, d in ((120, 8), (200, 5), (320, 3))),
]
_CITY_GRID = [*product(_CITY_RULES, ("coarsest", 2.0)), ("radius:60", "all"), ("radius:150", "all")]
_WORLD_GRID = [*product(_WORLD_RULES, (1.0, 3.0, 9.0, "distance_lod:15,50,120"))]
_WORLD_GRID += product(("radius:60", "radius:120", "radius:200"), ("all", "coarsest", "level:1"))
GRIDS: dict[str, list[Baseline]] = {"munich": _CITY_GRID, "san_francisco": _CITY_GRID, "world": _WORLD_GRID}
# What --tune finds best for some error, the nearest of each other family, and some that reach further.
_MUNICH = [
    *(f"radius:{radius}" for radius in (45, 60, 80, 110, 150, 200, 300)),
    *("radius:80 & solid_angle:25", "radius:110 & solid_angle:20", "tiles:60,size=32", "solid_angle:25"),
]
_SAN_FRANCISCO = [
    *(f"radius:{radius}" for radius in (45, 60, 80, 110, 150, 200, 300, 450)),
    *("radius:150 & solid_angle:15", "tiles:110,size=32", "solid_angle:25"),
]
TUNED: dict[str, list[Baseline]] = {
    "munich": [(rule, "coarsest") for rule in _MUNICH],
    "san_francisco": [(rule, "coarsest") for rule in _SAN_FRANCISCO],
    "world": [
        ("radius:200", "coarsest"),
        ("radius:200 & solid_angle:5", "distance_lod:15,50,120"),
        ("radius:320 & solid_angle:3", 9.0),
        ("radius:200 & solid_angle:5", 3.0),
        ("radius:320 & solid_angle:3", 3.0),
        ("radius:320 & solid_angle:3", 1.0),
        ("radius:500 & solid_angle:2", 1.0),
        ("radius:800 & solid_angle:1.5", 0.5),
        ("tiles:250,size=32", 1.0),
        ("solid_angle:6", 3.0),
    ],
}


def spec_of(baseline: Baseline, height: int) -> str:
    rule, level = baseline
    return f"{rule} & {level if isinstance(level, str) else f'screen_error_lod:{level * height / ROWS:.4g}'}"


def scene_and_walk(name: str, tuning: bool, **timing: float) -> tuple[sandbox.Scene, paths.Path]:
    """Tuning has other streets than the report, and another world."""
    if name == "world":
        world = sandbox.worlds.open_world(seed=2 if tuning else 1)
        return world, paths.walk(world, **timing)
    file = Path(os.environ["SANDBOX_ASSETS"]) / "scenes" / SCENES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sandbox.SceneWarning)
        city = sandbox.load(file)
    return city, paths.walk(city, seed=1, **timing) if tuning else paths.read(
        file.with_name("view.json"), **timing
    )


def measure(name: str, options: argparse.Namespace) -> pd.DataFrame:
    """The study's table, with each row's `scene` and `kind`."""
    height = options.size[1]
    named = {" & ".join(map(str, b)): spec_of(b, height) for b in (GRIDS if options.tune else TUNED)[name]}
    if options.tune:  # the baselines keep no state, so frames may be far apart
        scene, walk = scene_and_walk(name, True, frames=options.frames)
        clips = [walk]
    else:
        scene, walk = scene_and_walk(name, False, speed=options.speed)
        firsts = (np.arange(options.clips) + 0.5) * (len(walk) - options.frames) / options.clips
        clips = [walk[first : first + options.frames] for first in firsts.astype(int)]
        specs = [f"feedback:{mb}" for mb in BUDGETS[name]] + [f"oracle:{mb}" for mb in BUDGETS[name][::2]]
        named |= {spec: spec for spec in specs}
    with contextlib.redirect_stdout(None):  # its notes
        study = sandbox.compare(
            scene,
            named,
            clips,
            lighting=sandbox.Lighting(),
            size=options.size,
            seeds=options.seeds,
            seed=0 if options.tune else 1,
            hysteresis=0,  # which would only cost the baselines bytes
            raster_error=height / ROWS if name == "world" else 0,
            denoise=False,
            progress=False,
        )
    if study.failures:
        raise SystemExit(f"{name}: {study.failures}")
    table = study.table.reset_index().assign(scene=name, mb=lambda table: table["mean_bytes"] / 2**20)
    kinds = table["policy"].str.partition(":")[0]
    return table.assign(kind=kinds.where(kinds.isin(["feedback", "oracle"]), "baseline"))


def envelope(table: pd.DataFrame) -> pd.DataFrame:
    """The baselines that no mixture of others beats, by rising bytes: the lower hull of the squared error."""
    rows = table[(table["kind"] == "baseline") & (table["error"] > 0)].sort_values("mb")
    x, y, hull = rows["mb"].to_numpy(), rows["error"].to_numpy() ** 2, [0]
    for c in range(1, len(rows)):
        if y[c] < y[hull[-1]]:
            while len(hull) > 1:
                a, b = hull[-2:]
                if (y[b] - y[a]) * (x[c] - x[a]) < (y[c] - y[a]) * (x[b] - x[a]):
                    break
                hull.pop()
            hull.append(c)
    return rows.iloc[hull]


def at_equal_error(table: pd.DataFrame) -> list[list[str]]:
    """For each budget, beside the envelope at the same error. Past its ends, the nearer end stands for it."""
    best, lines = envelope(table)[::-1], []
    for row in table[table["kind"] != "baseline"].itertuples():
        error = np.log(max(row.error, 1e-9))
        mb, flicker, shadows, built = (
            np.interp(error, np.log(best["error"]), column)
            for column in (np.log(best["mb"]), best["flicker"], best["shadow_error"], best["triangles_built"])
        )
        sign = "< " * int(row.error < best["error"].min()) + "> " * int(row.error > best["error"].max())
        lines.append(
            [
                TITLES[row.scene],
                f"`{row.policy}`",
                f"{row.error:.1%}",
                f"{row.mb:.3g}, {np.exp(mb):.3g}",
                f"**{sign}{row.mb / np.exp(mb):.2f}**",
                f"{row.flicker:.2%}, {flicker:.2%}",
                f"{row.shadow_error:.1%}, {shadows:.1%}",
                f"{row.triangles_built:,.0f}, {built:,.0f}",
            ]
        )
    return lines


def plot(tables: list[pd.DataFrame]) -> Figure:
    with styled():
        figure = new_figure(3.1 * len(tables), 5.0)
        panels = figure.subplots(2, len(tables), squeeze=False, height_ratios=(2, 1))
        for shares, column in zip(tables, panels.T, strict=True):
            table = shares.assign(error=100 * shares["error"], flicker=100 * shares["flicker"])
            for axes, x, y in zip(column, ("mb", "error"), ("error", "flicker"), strict=True):
                others = table[table["kind"] == "baseline"]
                axes.plot(others[x], others[y], ".", color="#aaaaaa", label="radius, tiles, angle, LOD")
                for rows, style, colour, label in (
                    (envelope(table), "s-", "#222222", "the best of those"),
                    (table[table["kind"] == "feedback"], "o-", "#d55e00", "feedback"),
                    (table[table["kind"] == "oracle"], "D--", "#0072b2", "oracle (knows everything)"),
                ):
                    axes.plot(rows[x], rows[y], style, color=colour, label=label, markersize=4)
            column[0].set(title=TITLES[table["scene"].iloc[0]], xlabel="mean MB", xscale="log", yscale="log")
            column[1].set(xlabel="GI error, %", xscale="log", ylim=(0, None))
            for axis in (column[0].xaxis, column[0].yaxis, column[1].xaxis):
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
                axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
                axis.set_minor_locator(ticker.NullLocator())
        panels[0, 0].set_ylabel("GI error, %")
        panels[1, 0].set_ylabel("flicker, %")
        figure.legend(
            *panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(tables) + 1
        )
    return figure


def add_scenes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenes", nargs="*", help=f"of {', '.join(TITLES)}; the cities need SANDBOX_ASSETS")


def scenes_of(parser: argparse.ArgumentParser, options: argparse.Namespace) -> list[str]:
    known = list(TITLES) if os.environ.get("SANDBOX_ASSETS") else ["world"]
    if unknown := [name for name in options.scenes if name not in known]:
        parser.error(f"cannot find {unknown[0]}; there are {', '.join(known)}")
    return options.scenes or known


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_scenes(parser)
    parser.add_argument("--size", type=int, nargs=2, help="default: 320 180 on a GPU, else 64 36")
    parser.add_argument("--clips", type=int, default=5, help="spread over each scene's path")
    parser.add_argument("--frames", type=int, default=25, help="in a clip; for --tune, over the whole path")
    parser.add_argument("--speed", type=float, default=15.0, help="in metres a second, at 30 frames a second")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument(
        "--tune", action="store_true", help="try the whole grid of baselines on the tuning paths"
    )
    parser.add_argument("-o", "--output", type=Path, default=Path("pareto.png"), help="and a .csv beside it")
    options = parser.parse_args()
    names, device, tables = scenes_of(parser, options), start(), []
    options.size = tuple(options.size or device.pick(cpu=(64, 36), gpu=(320, 180)))
    print(f"On {device}, at {options.size[0]} x {options.size[1]} with {options.seeds} seeds.\n")
    if not options.tune:
        print("Of two figures, the second is the best baseline's at the same error.\n")
        print(
            "| scene | policy | error | mean MB | ratio | flicker | shadow error | triangles built a frame |"
        )
        print("|" + " --- |" * 8)
    for name in names:
        tables.append(measure(name, options))
        if options.tune:
            print(envelope(tables[-1])[["scene", "policy", "mb", "error"]].to_string(index=False), flush=True)
        else:
            print(*(f"| {' | '.join(line)} |" for line in at_equal_error(tables[-1])), sep="\n", flush=True)
        pd.concat(tables).to_csv(options.output.with_suffix(".csv"), index=False)
        plot(tables).savefig(options.output)


if __name__ == "__main__":
    main()
