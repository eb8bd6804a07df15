"""Light that rays find at run time."""

from sandbox.frames.passes.traced.heights import height_field

__all__ = ["height_field"]
