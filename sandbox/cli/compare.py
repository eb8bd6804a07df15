"""Measure streaming policies or lighting techniques side by side, and write a report."""

import argparse
import time
import warnings
from typing import Any

import sandbox
from sandbox.cli import options as shared
from sandbox.errors import InputError, PolicyWarning
from sandbox.frames.settings import STUDY, STUDY_FRAMES, STUDY_SEEDS
from sandbox.policies.spec import number_or_text


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "where the study is kept, and resumed from (default: SCENE-study, or SCENE-study-2 and so on)"
    add("-o", "--output", metavar="FOLDER", help=meaning)
    meaning = "a policy's parameter or a setting, as in radius=50,100,200 or budget_mb=16,64; may be repeated"
    add("--sweep", action="append", default=[], metavar="NAME=A,B,...", help=meaning)
    add("--seeds", type=int, default=STUDY_SEEDS, metavar="N", help=f"(default: {STUDY_SEEDS})")
    add("--max-error", type=float, metavar="SHARE", help="find the least memory for this error, such as 0.05")
    add("--cluster", metavar="ADDRESS", help="of a Dask scheduler, whose workers then do the measuring")
    meaning = "a recipe to run under each policy, such as traced, probes or file.py:function; may be repeated"
    add("--frame", dest="recipes", action="append", metavar="NAME", help=meaning)
    add("--final", action="store_true", help="also score the recipes' final pictures")
    shared.add_path(parser, STUDY_FRAMES, several=True)
    shared.add_rendering(parser, several=True, required=False, without=("frame",), **STUDY)


def run(options: argparse.Namespace) -> None:
    from sandbox.study.keeping import folder as files
    from sandbox.study.runs import named_policies, named_recipes
    from sandbox.study.showing.columns import as_text

    began = time.perf_counter()
    folder = files.folder_path(shared.output_name(options, "study"))
    keywords: dict[str, Any] = shared.rendering(options, folder) | {"sweep": _sweep(options.sweep)}
    keywords |= {
        name: getattr(options, name) for name in ("frames", "speed", "fov", "seeds", "max_error", "cluster")
    }
    if options.recipes not in (None, ["hybrid"]):
        keywords["recipes"] = {one.name: one.function for one in named_recipes(options.recipes, False)}
    elif not options.policy:
        raise InputError("there is nothing to compare; give --policy, --frame or both")
    policies = options.policy and named_policies(options.policy)
    scene = shared.load_scene(options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PolicyWarning)  # they are errors here, below
        study = sandbox.compare(
            scene,
            policies,
            options.path,
            final=options.final,
            folder=folder,
            numbered=not options.output,
            progress=True,
            **keywords,
        )
    assert study.folder is not None
    print(as_text(study.finished), study.verdict(options.max_error), sep="\n\n")
    if study.has_recipes:
        print("GI error is bias, which traced light with all resident lacks. One frame's counts noise too.")
    print(
        f"Wrote {study.folder / files.REPORT}, with {files.SUMMARY} and {files.FRAMES} beside it, "
        f"in {time.perf_counter() - began:.1f} s on {', '.join(study.manifest['machine']['devices'])}."
    )
    if study.failures:
        raise InputError("\n".join(study.complaints))


def _sweep(texts: list[str]) -> dict[str, list[Any]]:
    sweep: dict[str, list[Any]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        name, words = name.strip().replace("-", "_"), [word.strip() for word in listed.split(",")]
        if not (name and all(words)):
            raise InputError(f"--sweep takes a name and values, as in radius=50,100,200, not {text!r}")
        if name in sweep:
            raise InputError(f"{name} is swept twice")
        sweep[name] = [None if word == "none" else number_or_text(word) for word in words]
    return sweep
