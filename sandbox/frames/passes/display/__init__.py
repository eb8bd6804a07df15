"""From radiance to the screen."""

__all__: list[str] = []
