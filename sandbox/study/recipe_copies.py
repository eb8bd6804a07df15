"""A recipe as the caller gave it, and its copies for runs."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sandbox.errors import InputError
from sandbox.frames.names import RAYLESS, checked_frame, is_ready_made, recipe_of
from sandbox.study.plan import RecipeCopy
from sandbox.study.policy_copies import pickled, source_of


@dataclass(frozen=True)
class NamedRecipe:
    name: str
    function: Callable[..., Any]
    final: bool

    @classmethod
    def of(cls, name: str, given: object, final: bool) -> "NamedRecipe":
        frame = checked_frame(given)
        if frame == "reference":
            raise InputError("the path tracer is what recipes are measured against; its light is in `traced`")
        return cls(name, recipe_of("traced" if frame == "hybrid" else frame), final)

    @property
    def is_rayless(self) -> bool:
        """As far as is known without running it."""
        return is_ready_made(self.function) and self.function.__name__.replace("_", "+") in RAYLESS

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)[1:]

    def copy(self, keywords: dict[str, Any]) -> RecipeCopy:
        copied = pickled(partial(self.function, **keywords), self.name, "recipe")
        return RecipeCopy(
            self.name, copied, source_of(self.function), is_ready_made(self.function), self.final
        )
