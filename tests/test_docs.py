"""The manual's Python examples and the notebooks run as they are written."""

import os
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def pictures_of(document, folder, monkeypatch):
    """Run a notebook, and count the pictures that it shows."""
    nbclient = pytest.importorskip("nbclient")
    monkeypatch.setenv("SANDBOX_SMALL", "1")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")]))
    nbclient.NotebookClient(document, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in document.cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


def run_examples(page):
    code = "\n".join(examples(page))
    names = {}
    exec(code.replace('"data/', f'"{ROOT.as_posix()}/data/'), names)
    return names


PAGES = ["README.md", "docs/rendering.md", "docs/streaming.md", "docs/animation.md", "docs/recipes.md"]
PAGES += ["docs/feedback.md", "docs/gallery.md"]
PAGES += filter(examples, (f"docs/passes/{page.name}" for page in sorted(ROOT.glob("docs/passes/*.md"))))


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_examples_make_a_lit_picture(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(page)["picture"].linear.mean() > 0.01


def test_the_live_views_examples_run_in_a_kernel_and_leave_a_picture(monkeypatch):
    pytest.importorskip("jupyter_rfb")
    nbformat = pytest.importorskip("nbformat")
    cells = [*examples("docs/view.md"), "assert live.is_closed and picture.linear.mean() > 0.01"]
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    assert pictures_of(document, ROOT, monkeypatch) == 1


def test_the_example_of_compare_keeps_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples("docs/compare.md")["table"]["error"][:3].is_monotonic_decreasing


@pytest.mark.parametrize("notebook", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_pictures(notebook, monkeypatch):
    document = pytest.importorskip("nbformat").read(notebook, as_version=4)
    assert pictures_of(document, notebook.parent, monkeypatch) >= 2
