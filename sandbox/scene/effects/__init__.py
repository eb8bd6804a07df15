"""Effects that a scene may hold: `scene.replaced(effects=[...])`. Only recipes' passes draw them."""

from sandbox.scene.effects.air import Fog, Glow
from sandbox.scene.effects.base import Effect
from sandbox.scene.effects.emitters import Emitter, fire, smoke, sparks
from sandbox.scene.effects.marks import Decal, GroundEffect, Water

__all__ = ["Decal", "Effect", "Emitter", "Fog", "Glow", "GroundEffect", "Water", "fire", "smoke", "sparks"]
