"""The manual's Python examples and the notebooks run as they are written."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run_examples(page):
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))
    names = {}
    exec(code.replace('"data/', f'"{ROOT.as_posix()}/data/'), names)
    return names


@pytest.mark.parametrize("page", ["README.md", "docs/rendering.md", "docs/streaming.md", "docs/animation.md"])
def test_a_pages_examples_make_a_lit_picture(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(page)["picture"].linear.mean() > 0.01


def test_the_example_of_compare_keeps_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("docs/compare.md")["table"]["error"][:3].is_monotonic_decreasing


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_pictures(notebook, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("SANDBOX_SMALL", "1")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")]))
    document = nbformat.read(notebook, as_version=4)
    nbclient.NotebookClient(document, resources={"metadata": {"path": notebook.parent}}).execute()
    outputs = [output for cell in document.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
