"""What a study is to measure."""

from dataclasses import dataclass
from typing import Any

from sandbox.frames.settings import Settings
from sandbox.paths import Path
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.settings import Streaming


@dataclass(frozen=True)
class RecipeCopy:
    """A run's recipe. The fields are as those of its policy."""

    name: str
    pickled: bytes
    source: str
    built_in: bool
    final: bool  # whether its final picture is scored too


@dataclass(frozen=True)
class Run:
    """One policy, perhaps under a recipe, with one value of each swept parameter: a row of the table."""

    name: str
    family: str  # its name without the swept values
    parameters: dict[str, Any]  # those values
    pickled: bytes  # each path starts from a fresh copy, so that no state passes between paths or runs
    source: str
    built_in: bool  # if so, `source` says all there is to it
    settings: Settings
    streaming: Streaming
    recipe: RecipeCopy | None = None  # either all runs of a study have one, or none


@dataclass(frozen=True)
class Plan:
    scene: Scene
    paths: tuple[Path, ...]
    lighting: Lighting
    runs: dict[str, Run]
    seeds: int
    tags: dict[str, str] | None

    @property
    def has_recipes(self) -> bool:
        return any(run.recipe for run in self.runs.values())
