"""Whether a view can be shown here, found out before any work is done."""

import sys
from importlib import import_module
from typing import Any

from sandbox.errors import InputError

_INSTEAD = (
    "Use sandbox.view(scene) in a Jupyter notebook, which needs no display on this machine; "
    "or write files with `python -m sandbox trace` or `fly`"
)


def notebook_kernel() -> Any:
    """The Jupyter kernel that runs this code, or None."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return getattr(shell, "kernel", None)


def check_widget() -> None:
    if notebook_kernel() is None:
        raise InputError("the widget needs a Jupyter notebook; elsewhere, leave out window=False")
    try:
        import_module("jupyter_rfb")
    except ImportError:
        raise InputError(
            "the widget needs jupyter-rfb; run `pip install 'gi-sandbox[view]'`, and then reload the page"
        ) from None


def new_window() -> Any:
    """Tk's main window, not yet shown."""
    try:
        import tkinter
    except ImportError:
        raise InputError(
            "the window needs Python's tkinter; install python3-tk (Debian, Ubuntu), "
            f"python3-tkinter (Fedora) or python-tk (Homebrew). {_INSTEAD}"
        ) from None
    try:
        root = tkinter.Tk(className="gi-sandbox")
    except tkinter.TclError as error:
        raise InputError(f"there is no display to open a window on ({error}). {_INSTEAD}") from None
    root.withdraw()
    return root


def check_window() -> None:
    new_window().destroy()
