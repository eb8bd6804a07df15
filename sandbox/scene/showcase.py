"""A scene that says how it is best shown."""

from typing import Any

import numpy as np

from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene


class Showcase(Scene):
    """`trace`, `capture`, `fly` and `view` take its `lighting` and `settings` for what they are not given."""

    def __init__(self, scene: Scene, lighting: Lighting, settings: dict[str, Any], walk: np.ndarray) -> None:
        vars(self).update(vars(scene))
        self.lighting, self.settings, self.walk = lighting, settings, walk

    def replaced(self, **changes: Any) -> "Showcase":
        return Showcase(super().replaced(**changes), self.lighting, self.settings, self.walk)

    def transformed(self, matrix: Any) -> "Showcase":
        scene, matrix = super().transformed(matrix), np.asarray(matrix, float)
        return Showcase(scene, self.lighting, self.settings, self.walk @ matrix[:3, :3].T + matrix[:3, 3])
