"""Light that is baked or guessed in place of tracing."""

__all__: list[str] = []
