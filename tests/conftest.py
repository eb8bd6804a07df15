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


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of levels of detail."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SANDBOX_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
