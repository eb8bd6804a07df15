import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def assets():
    """The folder of other people's scenes and test files."""
    folder = os.environ.get("SANDBOX_ASSETS")
    if not folder:
        pytest.skip("SANDBOX_ASSETS is not set")
    return Path(folder)
