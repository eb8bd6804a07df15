"""Choosing the back end."""

from kernels.runtime import BackendError, start
from sandbox.errors import InputError


def use_backend(backend: str = "auto") -> str:
    """Start `auto`, `cpu` or `cuda`, and describe what runs. A process keeps the first that it starts."""
    try:
        return str(start(backend))
    except BackendError as error:
        raise InputError(str(error)) from None
