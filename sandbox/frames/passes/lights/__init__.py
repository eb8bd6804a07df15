"""Direct light."""

__all__: list[str] = []
