"""What is drawn, and what need not be."""

from sandbox.frames.passes.visibility.surfaces import gbuffer

__all__ = ["gbuffer"]
