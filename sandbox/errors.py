"""What the package raises and warns with when the fault is in the input, not in the program."""

import json


class InputError(ValueError):
    """A file, array or setting that cannot be used. The message names it and the cause."""


class SceneWarning(UserWarning):
    """Part of a scene was missing or is not supported; the message says what was used in its place."""


class PolicyWarning(UserWarning):
    """A policy of a study failed; the others were measured all the same."""


def json_excerpt(value: object) -> str:
    """A value of a JSON file, short enough for a message."""
    text = json.dumps(value)
    return text if len(text) <= 60 else text[:57] + "..."


def encodable(text: str) -> str:
    """A name from a file may hold lone surrogates, which UTF-8 cannot. They are written as escapes."""
    return text.encode("utf-8", "backslashreplace").decode()
