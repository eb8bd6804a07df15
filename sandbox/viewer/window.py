"""The live view in a Tk window."""

import sys
import time
import tkinter as tk
from functools import partial
from tkinter import ttk
from typing import Any

from PIL import Image, ImageTk

from sandbox.viewer.core import LiveView
from sandbox.viewer.figures import HELP, LABELS, switches
from sandbox.viewer.menu import radius_text
from sandbox.viewer.screens import new_window
from sandbox.viewer.settings import CHANNELS

_KEYS = {
    **{name: f"arrow{name}" for name in ("up", "down", "left", "right")},
    **{"prior": "pageup", "next": "pagedown", "bracketleft": "[", "bracketright": "]", "super": "meta"},
}
_SHORTEST_FRAME = 1 / 60


class Window:
    """Frames are made between Tk's events, on the thread that calls `run`."""

    def __init__(self, live: LiveView) -> None:
        self.live, self.root = live, new_window()
        self._shown: dict[str, Any] = {}  # what each control was last set to
        self._released: tuple[str, int] | None = None
        self._down: set[str] = set()
        self._shape, self._is_destroyed = live.size, False
        self.root.title(f"{live.name} - gi-sandbox")
        self.root.protocol("WM_DELETE_WINDOW", live.close)
        if self.root.tk.call("tk", "windowingsystem") == "x11":
            ttk.Style(self.root).theme_use("clam")
        self.root.configure(background=ttk.Style(self.root).lookup("TFrame", "background"))
        self._add_controls()
        self._add_figures()
        self._add_picture()

    def run(self) -> None:
        """Until the window is closed."""
        live = self.live
        try:
            self._show()
            self.root.deiconify()
            self.root.wait_visibility()
            self.picture.focus_force()
            while not live.is_closed:
                began = time.perf_counter()
                # Frames would make an open menu sluggish.
                if (
                    live.is_busy
                    and self.root.state() != "iconic"
                    and not self.root.tk.call("grab", "current")
                ):
                    live.frame()
                time.sleep(max(began + _SHORTEST_FRAME - time.perf_counter(), 0))
                self.root.update()
                if not live.is_closed:
                    self._show()
                    self.root.update_idletasks()
        finally:
            live.close()
            if not self._is_destroyed:
                self.root.destroy()

    def _add_controls(self) -> None:
        live, bar = self.live, ttk.Frame(self.root, padding=4)
        bar.pack(fill="x")
        self.policy = ttk.Combobox(bar, width=15, height=25, postcommand=self._list_policies)
        self.radius = ttk.Scale(bar, length=80, command=self._slid, takefocus=False)
        self._radius_text = ttk.Label(bar, width=8)
        self.channel = ttk.Combobox(bar, width=9, height=25, values=CHANNELS, state="readonly")
        for text, control in (("Policy", self.policy), ("Channel", self.channel), ("Radius", self.radius)):
            ttk.Label(bar, text=text).pack(side="left", padx=4)
            control.pack(side="left", padx=(0, 4), fill="x", expand=control is self.radius)
        self._radius_text.pack(side="left")
        for box, name in ((self.policy, "policy"), (self.channel, "channel")):
            for event in ("<<ComboboxSelected>>", "<Return>"):
                box.bind(event, partial(self._chosen, name, box))
        self._switches = {name: tk.BooleanVar(self.root) for name in switches(live.is_animated)}
        for name, text in switches(live.is_animated).items():
            switched = partial(self._switched, name)
            box = ttk.Checkbutton(bar, name=name, text=text, variable=self._switches[name], command=switched)  # type: ignore[assignment]
            box.pack(side="left", padx=2)
        if live.menu is None:
            self.policy.state(["disabled"])
            self.radius.state(["disabled"])

    def _add_figures(self) -> None:
        """Their text must not change the window's size, which would change the picture's."""
        panel = ttk.Frame(self.root, padding=4)
        panel.pack(side="bottom", fill="x")
        panel.columnconfigure(1, weight=1)
        self._figures = {label: ttk.Label(panel, width=1) for label in LABELS}
        self._figures |= {label: ttk.Label(panel, width=1, text=text) for label, text in HELP.items()}
        for row, (label, text) in enumerate(self._figures.items()):
            ttk.Label(panel, text=label, foreground="#666").grid(row=row, column=0, sticky="nw", padx=4)
            text.grid(row=row, column=1, sticky="we")

    def _add_picture(self) -> None:
        live, (width, height) = self.live, self.live.size
        self.picture = area = tk.Canvas(
            self.root, width=width, height=height, bg="black", highlightthickness=0
        )
        area.pack(fill="both", expand=True)
        self._photo: ImageTk.PhotoImage | None = None
        self._pixels: object = None  # those in the photo
        self._item = area.create_image(width // 2, height // 2)
        self._message = tk.Label(area, fg="white", bg="#a01818", justify="left", anchor="w", padx=8, pady=4)
        area.bind("<Configure>", self._resized)
        area.bind("<KeyPress>", self._pressed)
        area.bind("<KeyRelease>", self._let_go)
        area.bind("<FocusOut>", self._lost_focus)
        area.bind("<Destroy>", self._destroyed)
        area.bind("<MouseWheel>", lambda event: live.scroll(1 if event.delta > 0 else -1))
        area.bind("<Button-4>", lambda event: live.scroll(1))
        area.bind("<Button-5>", lambda event: live.scroll(-1))
        for button in (1, 2, 3):
            area.bind(f"<Button-{button}>", self._grabbed)
            area.bind(f"<B{button}-Motion>", lambda event: live.point(event.x, event.y))
            area.bind(f"<ButtonRelease-{button}>", lambda event: live.point(event.x, event.y, False))
        self.root.bind("<Control-q>", lambda event: live.close())
        self.root.bind("<Control-w>", lambda event: live.close())

    def _resized(self, event: Any) -> None:
        """The picture keeps its shape."""
        scale = min(event.width / self._shape[0], event.height / self._shape[1])
        self.live.control("size", tuple(max(round(scale * side), 1) for side in self._shape))
        self.picture.coords(self._item, event.width // 2, event.height // 2)
        self._message.configure(wraplength=event.width - 16)

    def _destroyed(self, event: Any) -> None:
        self._is_destroyed = True
        self.live.close()

    def _lost_focus(self, event: Any) -> None:
        self._down.clear()
        self.live.release_keys()

    def _grabbed(self, event: Any) -> None:
        self.picture.focus_force()
        self.live.point(event.x, event.y, True)

    def _pressed(self, event: Any) -> None:
        key = _key(event)
        # X repeats a held key as a release and a press at one instant, and other systems as a press.
        self.live.press(key, is_repeat=self._released == (key, event.time) or key in self._down)
        self._down.add(key)

    def _let_go(self, event: Any) -> None:
        self._released = _key(event), event.time
        self._down.discard(_key(event))
        self.live.release(_key(event))

    def _list_policies(self) -> None:
        self.policy.configure(values=self.live.menu.names if self.live.menu else ())

    def _chosen(self, name: str, box: ttk.Combobox, event: Any) -> None:
        self._shown[name] = box.get()
        self.live.control(name, box.get())
        box.selection_clear()
        self.picture.focus_set()

    def _slid(self, position: str) -> None:
        if self.live.menu and (radius := self._shown["radii"][round(float(position))]) != self.live.radius:
            self.live.control("radius", radius)

    def _switched(self, name: str) -> None:
        self.live.control(name, self._switches[name].get())
        self.picture.focus_set()

    def _show(self) -> None:
        self._follow()
        if self.live.pixels is self._pixels:
            return
        self._pixels, image = self.live.pixels, Image.fromarray(self.live.pixels)
        if self._photo is None or (self._photo.width(), self._photo.height()) != image.size:
            self._photo = ImageTk.PhotoImage("RGB", image.size, master=self.root)
            self.picture.itemconfigure(self._item, image=self._photo)
        self._photo.paste(image)

    def _follow(self) -> None:
        """Only what has changed is set, or a SPEC could not be typed."""
        state = self.live.controls()
        changed = {name for name, value in state.items() if self._shown.get(name) != value}
        self._shown = state
        for name in changed & {"policy", "channel"}:
            getattr(self, name).set(state[name])
        for name in changed & self._switches.keys():
            self._switches[name].set(state[name])
        for label in changed & {*LABELS}:
            self._figures[label].configure(text=state[label])
        if changed & {"radius", "radii"}:
            self.radius.configure(to=len(state["radii"]) - 1, value=state["radii"].index(state["radius"]))
            self._radius_text.configure(text=radius_text(state["radius"]))
        if "message" in changed:
            self._message.configure(text=state["message"])
            self._message.place_forget()
            if state["message"]:
                self._message.place(rely=1, relwidth=1, anchor="sw")
                print(f"warning: {state['message']}", file=sys.stderr)


def _key(event: Any) -> str:
    name = event.keysym.lower().removesuffix("_l").removesuffix("_r")
    return _KEYS.get(name, name)
