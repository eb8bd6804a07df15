"""Transparency and effects in the scene."""

from sandbox.frames.passes.effects.air import fog, glow_volumes, god_rays
from sandbox.frames.passes.effects.emitting import heat_haze, particles, sprites
from sandbox.frames.passes.effects.marking import decals, ground_effects, ground_texture
from sandbox.frames.passes.effects.transparency import glass
from sandbox.frames.passes.effects.wetting import ripples, water

__all__ = [
    "decals",
    "fog",
    "glass",
    "glow_volumes",
    "god_rays",
    "ground_effects",
    "ground_texture",
    "heat_haze",
    "particles",
    "ripples",
    "sprites",
    "water",
]
