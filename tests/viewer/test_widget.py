"""The widget in JupyterLab, in a real browser."""

import io
import shutil
import time

import numpy as np
import pytest
from lab import lab, run_cell
from PIL import Image

OPEN = """\
import threading, weakref, numpy as np, sandbox, view_scenes
def fragile(view):
    raise ValueError("<img src=x> broke")
def near(view, radius=8):
    threads.add(threading.current_thread().name)
    return np.where(view.distance <= radius, 0, sandbox.ABSENT)
threads, earlier = set(), globals().get("view") and weakref.ref(view.renderer)
view = sandbox.view(view_scenes.street(), policy=[near, fragile], lighting=sandbox.Lighting(),
                    size=(320, 180), spp=2, bounces=1, linger=0, speed=20, fps=2)
view"""
CELLS = [
    OPEN,
    'view.radius = 60; print("threads", threads, "turned", view.camera.axes()[2, 0] > 0.2)',
    'print("freed", earlier() is None); view.close()',
]


@pytest.fixture
def page(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    for module in ("jupyterlab", "jupyter_rfb"):
        pytest.importorskip(module)
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with lab(tmp_path, CELLS) as address, playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(viewport={"width": 1100, "height": 1200})
        page.set_default_timeout(300_000)  # kernels may have to be compiled
        page.goto(address)
        page.wait_for_selector('.jp-Notebook-ExecutionIndicator[data-status="idle"]')
        yield page
        browser.close()


def test_walking_through_a_scene_in_jupyterlab(page):
    def shows(text):
        cell.locator(".widget-html-content").filter(has_text=text).wait_for(timeout=60_000)

    def colour_of_the_ground():
        shot = np.array(Image.open(io.BytesIO(picture.screenshot())).convert("RGB"))
        return shot[-30:-10, 150:170].mean(axis=(0, 1))

    def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, cell.inner_text()
            page.wait_for_timeout(50)

    def eye():
        text = cell.get_by_text("m/s").inner_text()
        return [float(word) for word in text.split(",")[0].split()[1:]]

    cell = run_cell(page, 0)
    picture = cell.locator("img.renderview-view")
    picture.wait_for()
    shows("320 x 180, finished")
    shows("3 of 11 pieces")
    assert picture.count() == 1 and colour_of_the_ground().min() > 60 and eye() == [0, 1.5, 0]

    # Frozen, the camera leaves the ground's end behind, and nothing is evicted.
    picture.click()
    page.keyboard.press("f")
    page.keyboard.down("s")
    until(lambda: eye()[2] > 20)
    page.keyboard.up("s")
    shows("finished")
    shows("3 of 11 pieces")
    cell.get_by_label("Freeze").uncheck()
    shows(" 0 of 11 pieces")
    assert page.locator(".jp-CodeCell").count() == 3  # JupyterLab's own shortcuts saw no key

    picture.click()
    page.keyboard.press("r")
    shows("at 0.00 1.50 0.00")
    page.mouse.wheel(0, -100)
    shows("25 m/s")
    box = picture.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 90)
    page.mouse.down()
    page.mouse.move(box["x"] + 150, box["y"] + 90, steps=5)
    page.mouse.up()

    cell.get_by_label("Channel").select_option("normal")
    until(lambda: np.abs(colour_of_the_ground() - (128, 255, 128)).max() < 6)
    cell.locator(".noUi-handle").drag_to(cell.get_by_text("Radius", exact=True))
    shows(" 0 of 11 pieces")
    asked = run_cell(page, 1)
    asked.get_by_text("threads {'MainThread'} turned True").wait_for(timeout=30_000)
    shows("11 of 11 pieces")
    assert cell.locator(".widget-readout").inner_text() == "60 m"

    cell.get_by_label("Policy").select_option("fragile")
    shows("ValueError: <img src=x> broke")
    cell.get_by_label("Policy").select_option("all")
    shows("All()")
    assert cell.get_by_role("alert").count() == 0 and "Traceback" not in cell.inner_text()

    run_cell(page, 0)
    shows("3 of 11 pieces")
    picture.click()
    page.keyboard.press("]")
    cell.locator(".widget-readout").filter(has_text="10 m").wait_for(timeout=30_000)
    run_cell(page, 2).get_by_text("freed True").wait_for(timeout=30_000)
    cell.locator(".jp-RenderedImage img").wait_for(timeout=30_000)
    assert picture.count() == 0
