"""Shadows, mapped and traced."""

__all__: list[str] = []
