"""A JupyterLab of the test's own, on the loopback address and behind a token."""

import json
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager

from view_scenes import environment

# Versions 4.4 to 4.6 do this by default: a widget's messages then arrive on a thread that is not Taichi's.
_SETTINGS = {
    "apputils-extension/kernels-settings": {"commsOverSubshells": "perCommTarget"},
    "apputils-extension/notification": {"fetchNews": "false"},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def lab(folder, cells):
    """Gives the address of a notebook with these cells."""
    import nbformat

    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata.kernelspec = kernel
    nbformat.write(notebook, folder / "view.ipynb")
    for name, values in _SETTINGS.items():
        file = folder / f"settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    own = ("JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_WORKSPACES")
    variables = {f"{name}_DIR": str(folder / "jupyter") for name in own}
    variables |= {"JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"), "IPYTHONDIR": str(folder / "ipython")}
    token = secrets.token_hex(16)
    options = (
        "--no-browser --allow-root --ip=127.0.0.1 --port=0 --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options.split()],
            cwd=folder,
            env=environment(JUPYTER_TOKEN=token, **variables),
            stdout=log,
            stderr=log,
        )
    try:
        # The second file is written once the first is whole.
        while not (folder / f"jupyter/jpserver-{server.pid}-open.html").exists():
            assert server.poll() is None, (folder / "server.log").read_text()
            time.sleep(0.1)
        port = json.loads((folder / f"jupyter/jpserver-{server.pid}.json").read_text())["port"]
        yield f"http://127.0.0.1:{port}/doc/tree/view.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def run_cell(page, number):
    cell = page.locator(".jp-CodeCell").nth(number)
    prompt = cell.locator(".jp-InputPrompt")
    before = prompt.inner_text()
    for _ in range(20):  # JupyterLab drops the key if it is not quite ready
        cell.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        for _ in range(30):
            if prompt.inner_text() != before:
                return cell
            page.wait_for_timeout(100)
    raise AssertionError("the cell did not run")
