"""The live view in a Jupyter widget."""

import asyncio
import html
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle
from jupyter_rfb import RemoteFrameBuffer

from sandbox.formats.output import encode_png
from sandbox.viewer.core import LiveView
from sandbox.viewer.figures import HELP, LABELS, switches
from sandbox.viewer.menu import radius_text
from sandbox.viewer.screens import notebook_kernel
from sandbox.viewer.settings import CHANNELS

_BREATH = 0.004  # seconds before a frame, in which the kernel takes the messages that have come
_POINTER = {"pointer_down": True, "pointer_move": None, "pointer_up": False}
_ALERT = "line-height: 1.5; background: #a01818; color: white; padding: 4px 8px"
_GRID = "line-height: 1.5; display: grid; grid-template-columns: auto 1fr; gap: 0 1em"
_open: list["NotebookView"] = []


def _this_run() -> tuple[str, str]:
    """What tells the running cell from others, and this run of it from earlier ones."""
    request = notebook_kernel().get_parent()
    cell = request.get("metadata", {}).get("cellId") or request.get("content", {}).get("code", "")
    return cell, request.get("header", {}).get("msg_id", "")


def close_earlier_run() -> None:
    """Running a cell again takes its widgets off the page, but Jupyter would keep them alive."""
    cell, run = _this_run()
    for view in [view for view in _open if view.origin[0] == cell and view.origin[1] != run]:
        view.close()


class NotebookView(LiveView):
    def show(self) -> None:
        self.origin, self._panel = _this_run(), _Panel(self)
        self._output = DisplayHandle()
        _open.append(self)
        self._output.display(self._bundle(), raw=True)

    def close(self) -> None:
        """The last picture stays on the page."""
        super().close()
        if self in _open:
            _open.remove(self)
            self._output.update(self._bundle(), raw=True)
            self._panel.close()

    def _ipython_display_(self) -> None:
        if self.origin != _this_run():  # or it is on the page already
            self._output.display(self._bundle(), raw=True)

    def _bundle(self) -> dict[str, Any]:
        """Where there are no widgets, as on a page that shows a saved notebook, the picture stands in."""
        bundle = {"text/plain": repr(self), "image/png": encode_png(self.pixels)}
        return bundle if self.is_closed else self._panel.box._repr_mimebundle_() | bundle


class _Screen(RemoteFrameBuffer):
    """It asks for a frame once the page has shown the last, and not while it is scrolled out of sight."""

    def __init__(self, on_ready: Callable[[], Any], on_event: Callable[[dict], Any], **traits: Any) -> None:
        self.get_frame, self.handle_event = on_ready, on_event
        super().__init__(**traits)


class _Panel:
    """Jupyter may deliver a widget's messages on any thread. All are passed on to the one that runs cells."""

    def __init__(self, live: LiveView) -> None:
        self._live, self._loop = live, asyncio.get_running_loop()
        self._shown: dict[str, Any] = {}
        self._follower: int | None = None  # the thread that is setting the controls
        self._is_due = self._has_dragged = False
        self._screen = _Screen(
            partial(self._soon, self._ready),
            partial(self._soon, self._handle),
            quality=88,
            cursor="move",
        )
        snug = {"style": {"description_width": "initial"}}
        streams = {"disabled": live.menu is None, **snug}
        self._controls = {
            "policy": ipywidgets.Dropdown(description="Policy", layout={"width": "190px"}, **streams),
            "channel": ipywidgets.Dropdown(
                description="Channel", options=CHANNELS, layout={"width": "160px"}, **snug
            ),
            "radius": ipywidgets.SelectionSlider(
                description="Radius", options=[0], layout={"width": "270px"}, **streams
            ),
        }
        for name, text in switches(live.is_animated).items():
            self._controls[name] = ipywidgets.Checkbox(
                description=text, indent=False, layout={"width": "auto"}
            )
        self._text = ipywidgets.HTML()
        self._bar = ipywidgets.HBox(
            list(self._controls.values()),
            layout={"flex_flow": "row wrap", "grid_gap": "0 6px", "align_items": "center"},
        )
        self.box = ipywidgets.VBox([self._bar, self._screen, self._text])
        self._follow()
        for name, control in self._controls.items():
            control.observe(partial(self._operated, name), "value")
        live.on_change = self._screen.request_draw

    def close(self) -> None:
        self._live.on_change = lambda: None
        widgets: list[Any] = [self.box, self._bar, self._screen, self._text, *self._controls.values()]
        for widget in widgets:
            for part in (widget, widget.layout, getattr(widget, "style", widget)):
                part.close()

    def _soon(self, function: Callable[..., None], *arguments: Any) -> None:
        self._loop.call_soon_threadsafe(function, *arguments)

    def _operated(self, name: str, change: Any) -> None:
        if self._follower != threading.get_ident():  # or it was not the page that changed it
            self._soon(self._obey, name, change.new)

    def _obey(self, name: str, value: Any) -> None:
        self._shown[name] = value  # it is not sent back, or a slider would jump under the hand
        self._live.control(name, value)

    def _handle(self, event: dict[str, Any]) -> None:
        live, kind = self._live, event["type"]
        if kind == "key_down" and event["key"].isalpha() and {"Control", "Meta"} & {*event["modifiers"]}:
            live.release_keys()  # Ctrl+S is no step back
        elif kind == "key_down":
            live.press(event["key"])
        elif kind == "key_up":
            live.release(event["key"])
        elif kind in _POINTER:
            live.point(event["x"], event["y"], _POINTER[kind])
            self._has_dragged = kind == "pointer_up" or (self._has_dragged and bool(event["buttons"]))
        elif kind == "wheel":
            live.scroll(-event["dy"] / 100)
        elif kind == "resize":
            self._obey("size", (round(event["width"]), round(event["height"])))
        elif kind == "hide" or (kind == "pointer_leave" and not self._has_dragged):
            live.release_keys()  # the page does not say when the picture loses the keyboard
        elif kind == "show":  # a page that was reloaded will never confirm the frames that were on their way
            self._ready()
        elif kind == "close":
            live.close()

    def _ready(self) -> None:
        if not self._is_due and not self._live.is_closed:
            self._is_due = True
            self._follow()
            self._loop.call_later(_BREATH, self._draw)

    def _draw(self) -> None:
        live, self._is_due = self._live, False
        if live.is_closed:
            return
        self._screen.send_frame(live.frame())
        self._follow()
        if live.is_busy:
            self._screen.request_draw()

    def _follow(self) -> None:
        state = self._live.controls()
        changed = {name for name, value in state.items() if self._shown.get(name) != value}
        self._shown, self._follower = state, threading.get_ident()
        if "policies" in changed:
            self._controls["policy"].options = state["policies"]
            changed.add("policy")
        if "radii" in changed:
            self._controls["radius"].options = [(radius_text(radius), radius) for radius in state["radii"]]
            changed.add("radius")
        for name in changed & self._controls.keys():
            self._controls[name].value = state[name]
        self._follower = None
        if "size" in changed:  # with its border
            self._screen.css_width, self._screen.css_height = (f"{side + 2}px" for side in state["size"])
        self._text.value = _table(state)


def _table(state: dict[str, Any]) -> str:
    rows = (
        {label: state[label] for label in LABELS} | HELP | {"Move": f"click the picture, then {HELP['Move']}"}
    )
    cells = "".join(
        f'<span style="opacity: 0.6">{label}</span><span>{html.escape(text)}</span>'
        for label, text in rows.items()
    )
    alert = f'<div role="alert" style="{_ALERT}">{html.escape(state["message"])}</div>'
    return f'{alert * bool(state["message"])}<div style="{_GRID}">{cells}</div>'
