"""Comparing policies and recipes over the same paths, seeds and budgets."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from kernels.metrics.meter import MAX_PATHS
from sandbox import paths
from sandbox.device.backend import use_backend
from sandbox.errors import InputError, PolicyWarning
from sandbox.frames.names import FRAMES
from sandbox.frames.progress import Progress
from sandbox.frames.renderer import split_settings
from sandbox.frames.settings import STUDY, STUDY_FRAMES, STUDY_SEEDS, Settings
from sandbox.frames.trace import given_lighting, lighting_for_streaming
from sandbox.scene import checks
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene, checked_scene
from sandbox.scene.tags import tags_of
from sandbox.streaming.settings import Streaming
from sandbox.study.keeping.folder import folder_path
from sandbox.study.keeping.manifest import describe
from sandbox.study.measuring.local import Crew, ThisProcess
from sandbox.study.plan import Plan
from sandbox.study.recipe_copies import NamedRecipe
from sandbox.study.runs import Policies, Recipes, make_runs, named_policies, named_recipes
from sandbox.study.session import started
from sandbox.study.study import Study

_LONG_STRIDE = 2.0  # metres a frame: faster than a car

AnyPath = paths.Path | str | os.PathLike[str] | None


def compare(
    scene: Scene,
    policies: Policies | None = None,
    path: AnyPath | Iterable[AnyPath] = None,
    *,
    recipes: Recipes | None = None,
    final: bool = False,
    frames: int | None = None,
    speed: float | None = None,
    fov: float | None = None,
    seeds: int = STUDY_SEEDS,
    sweep: Mapping[str, Iterable[Any]] | None = None,
    folder: str | os.PathLike[str] | None = None,
    numbered: bool = False,
    max_error: float | None = None,
    cluster: Any = None,
    lighting: Lighting | None = None,
    backend: str = "auto",
    progress: bool | None = None,
    **settings: Any,
) -> Study:
    """Measure each policy against the same frames with everything resident.

    `policies` is a dict of them by name, a list, or one; each may be a SPEC. `path` is a Path, a path file or
    a name, or a list of these; by default the automatic walk. `sweep` lists values for policies' parameters
    or for settings. With a `folder` the study is kept, and resumed by the same call; if that holds another
    study it is refused, or if `numbered`, passed over for FOLDER-2 and so on. `max_error` is the question of
    the report there. `cluster` is a Dask client or address. Further keywords are those of `trace`.

    `recipes` are given as policies are, each a name, `file.py:function` or a function. Each is then run under
    each policy, by default `all`, and measured against the path tracer. `final` scores its picture too.
    """
    checked_scene(scene)
    cooked = _checked_recipes(recipes, final, settings)
    if policies is None and not cooked:
        raise InputError("there is nothing to compare; give policies, recipes or both")
    named, sweep = None if policies is None else named_policies(policies), _checked_sweep(sweep, settings)
    lighting = given_lighting(
        lighting, **{name: settings.pop(name, None) for name in ("sun", "sun_irradiance", "sky")}
    )
    picture, streaming, tags = _checked_settings(settings, seeds)
    tags_of(scene, tags or {})
    max_error = None if max_error is None else checks.number(max_error, "max_error", 0)
    target = None if folder is None else folder_path(folder)
    make_runs(named, sweep, picture, streaming, cooked)  # refuses what is wrong before any work
    with Progress(progress) as status, _crew(cluster, backend) as crew:
        if cluster is None:
            use_backend(backend)
        status.stage("finding the path")
        routes = _paths(scene, path, frames, speed, fov, streaming.get("fps"))
        notes: list[str] = []
        if lighting is None:
            status.stage("checking the light")
            lighting, notes = lighting_for_streaming(scene, routes[0][0], picture)
        notes += _stride_note(routes)
        runs = make_runs(named, sweep, picture, streaming | {"fps": routes[0].fps}, cooked)
        plan = Plan(scene, routes, lighting, runs, int(seeds), tags)
        with started(plan, describe(plan, notes), crew, target, numbered, status) as session:
            study = session.finish()
            if study.folder:
                status.stage("writing the report")
                study.write_outputs(study.folder, max_error)
    for note in notes:
        print(note)
    for complaint in study.complaints:
        warnings.warn(complaint, PolicyWarning, stacklevel=2)
    return study


def _stride_note(routes: tuple[paths.Path, ...]) -> list[str]:
    strides = np.concatenate([np.linalg.norm(np.diff(path.eyes, axis=0), axis=1) for path in routes])
    if len(strides) == 0 or np.median(strides) < _LONG_STRIDE:
        return []
    return [
        f"The camera moves {np.median(strides):,.1f} m a frame, and flicker is between one frame and the "
        "next; for the flicker of play, give a speed too."
    ]


def _checked_sweep(sweep: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Several budgets are a sweep. They are taken out of `settings`."""
    if not isinstance(sweep, Mapping | None):
        raise InputError(f"a sweep is a dict of lists, as in {{'radius': [50, 100]}}, not {sweep!r}")
    sweep = dict(sweep or {})
    if isinstance(settings.get("budget_mb"), Iterable) and not isinstance(settings["budget_mb"], str):
        sweep = {"budget_mb": settings.pop("budget_mb")} | sweep
    return {name: list(values) if isinstance(values, Iterator) else values for name, values in sweep.items()}


def _checked_recipes(recipes: Recipes | None, final: bool, settings: dict[str, Any]) -> list[NamedRecipe]:
    """A `frame` that is a recipe is the only one. It is taken out of `settings`."""
    if settings.get("frame", "hybrid") not in FRAMES:
        if recipes is not None:
            raise InputError("give either a frame or recipes")
        recipes = settings.pop("frame")
    if recipes is None and final:
        raise InputError("final scores the picture that a recipe shows, so it needs one")
    return [] if recipes is None else named_recipes(recipes, bool(final))


def _checked_settings(keywords: dict[str, Any], seeds: int) -> tuple[Settings, dict[str, Any], Any]:
    if keywords.get("frame") == "reference":
        raise InputError("compare measures streaming, and the reference frame has everything resident")
    picture, streaming = split_settings("all", STUDY | keywords)
    assert streaming is not None
    tags, (width, height) = streaming.pop("tags", None), picture.size
    if width * height * checks.whole(seeds, "seeds", 3, 1024) > MAX_PATHS:
        raise InputError(f"{width} x {height} pixels times {seeds} seeds is over the limit of {MAX_PATHS:,}")
    return picture, streaming, tags


def _crew(cluster: Any, backend: str) -> AbstractContextManager[Crew]:
    if cluster is None:
        return nullcontext(ThisProcess(backend))
    from sandbox.study.measuring.cluster import connected

    return connected(cluster, backend)


def _paths(
    scene: Scene, given: Any, frames: int | None, speed: float | None, fov: float | None, fps: float | None
) -> tuple[paths.Path, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str | paths.Path)
    listed = list(given) if several else [given]
    made = [path for path in listed if isinstance(path, paths.Path)]
    if len(made) == len(listed) and (frames, speed, fov) != (None, None, None):
        raise InputError("a Path has its own frames, speed and fov; give them to the function that makes it")
    fps = fps or (made[0].fps if made else Streaming.fps)
    frames = STUDY_FRAMES if frames is None and speed is None else frames
    routes = []
    for path in listed:
        if not isinstance(path, paths.Path | str | os.PathLike | None):
            raise InputError(
                f"expected a Path, a file or a name, not {type(path).__name__}; see sandbox.paths"
            )
        if not isinstance(path, paths.Path):
            path = paths.from_spec(path, scene, frames=frames, speed=speed, fps=fps, fov=fov)
        if path.fps != fps:
            raise InputError(f"the study is at {fps:g} fps, and one of its paths at {path.fps:g}")
        if path in routes:
            raise InputError("two of the paths are the same, which would make the intervals too narrow")
        routes.append(path)
    if not routes or not all(routes):
        raise InputError("there is no frame to measure")
    return tuple(routes)
