"""Light that rays find at run time."""

__all__: list[str] = []
