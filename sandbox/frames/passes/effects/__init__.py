"""Transparency and effects in the scene."""

__all__: list[str] = []
