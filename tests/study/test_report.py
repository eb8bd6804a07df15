"""The report in a real browser, the plots, and names that look like code."""

import csv
import io
import shutil

import numpy as np
import pytest
from PIL import Image
from study_scenes import compare, only, roofed, street

from sandbox import InputError, Lighting, Scene, paths

MARKUP = '</script><img src=x onerror="document.title=1">&amp;{{7*7}}'
FORMULA, MATHS = '=HYPERLINK("x"),\r\n1', "_$\\frac{$ 街"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    plain = street()
    names = ["ground", *[f"@{MARKUP}\udc80"] * 16]
    scene = Scene(plain.meshes, plain.instance_mesh, plain.transforms, names, name=f"</title>{MARKUP}")
    policies = {MARKUP: "radius:12", FORMULA: only(0), MATHS: "radius:4", "all": "all"}
    path = paths.waypoints([(0, 1.6, 4), (0, 1.6, -9)], frames=8)
    folder = tmp_path_factory.mktemp("study")
    return compare(scene, policies, path, lighting=Lighting(), size=(64, 36), hysteresis=0, folder=folder)


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def page(browser, study, tmp_path):
    """Opened away from its folder. It must ask for nothing, and log nothing."""
    address = study.report(tmp_path / "alone.html").as_uri()
    page, events = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("request", lambda request: request.url == address or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.goto(address)
    yield page
    page.close()
    assert events == []


def test_names_stay_text_in_the_page(page, study):
    assert page.title() == f"Streaming policies in </title>{MARKUP}"
    assert page.inner_text("#verdict").split() == study.verdict().sentence.split()
    assert page.locator("#summary tbody th").first.text_content() == MARKUP
    assert page.locator(".blame td.text").first.text_content() == f"@{MARKUP}\\udc80"
    assert page.locator("svg text", has_text="_$\\frac{$ 街").count() == 2
    assert page.locator("script").count() == 1 and page.locator("img[onerror]").count() == 0
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


@pytest.mark.parametrize(("heading", "name"), [("GI error", "error"), ("Mean memory", "mean_bytes")])
def test_the_table_sorts_by_value_both_ways(page, study, heading, name):
    expected = study.table.sort_values(name).index.tolist()
    for order in (expected, expected[::-1]):
        page.locator("#summary thead button", has_text=heading).click()
        assert (
            page.eval_on_selector_all("#summary tbody tr", "rows => rows.map((row) => +row.dataset.run)")
            == order
        )


def test_choosing_a_policy_shows_its_frames_and_the_slider_wipes_between_them(page):
    page.locator("#summary tbody tr").nth(1).click()
    assert page.locator("article:visible").get_attribute("data-details") == "1"
    assert page.locator("#timeline .chosen").count() == 3
    wipe, shots = page.locator(".wipe:visible"), []
    for x in (1, wipe.bounding_box()["width"] - 2):
        wipe.click(position={"x": x, "y": 50})
        shots.append(
            np.asarray(Image.open(io.BytesIO(wipe.screenshot())).convert("L"), float)[20:-20, 20:-20]
        )
    assert shots[0].mean() > shots[1].mean() + 3  # with no towers to shade it, the policy's is brighter

    page.locator("#summary tbody tr").nth(2).click()
    page.locator("article:visible [role=tab]", has_text="Worst pop").click()
    assert "Last frame" in page.locator("article:visible .ends:visible").inner_text()


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_names_stay_text_in_csv_files(study):
    def rows(name):
        with (study.folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    expected = [MARKUP, f"'{FORMULA}", MATHS, "all"]
    assert [row["policy"] for row in rows("summary.csv")] == expected
    assert [row["policy"] for row in rows("frames.csv")][::8] == expected
    assert rows("blame.csv")[0]["name"] == f"'@{MARKUP}\\udc80"
    assert [float(row["error"]) for row in rows("summary.csv")] == study.table["error"].tolist()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_plots_show_the_tables_figures(study, tmp_path):
    figure, table = study.plot(), study.table
    points = [bars.lines[0].get_xydata()[0] for bars in figure.axes[0].containers]
    np.testing.assert_allclose(points, table[["mean_bytes", "error"]] * [2.0**-20, 100])
    ends = [bars.lines[2][0].get_segments()[0][:, 1] for bars in figure.axes[0].containers]
    np.testing.assert_allclose(ends, 100 * table[["error_low", "error_high"]])
    assert [text.get_text() for text in figure.legends[0].get_texts()][-2:] == ["all", "Pareto front"]
    timeline = study.plot_timeline("error", policies=[MATHS])
    np.testing.assert_allclose(timeline.axes[0].lines[0].get_ydata(), 100 * study.frames["error"][16:24])
    for shown in (figure, timeline, study.plot_worst(MATHS), study.plot("flicker", "nodes_per_ray")):
        assert shown._repr_png_().startswith(b"\x89PNG")
    figure.savefig(tmp_path / "figure.pdf")


def test_the_signed_map_is_red_where_light_leaks():
    signed = compare(roofed(), {"bare": only(0)}).plot_worst("bare").axes[2].images[0].get_array().astype(int)
    assert (signed[..., 0] > signed[..., 2] + 30).mean() > 0.9


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda study: study.plot("colour"), "cannot plot 'colour'; there are error,"),
        (lambda study: study.plot_timeline(policies=["x"]), "no policy 'x'"),
        (lambda study: study.plot_worst("all", "flicker"), "not by 'flicker'"),
        (lambda study: study.blame("x"), "no policy 'x'"),
        (lambda study: study.camera(8), "no frame 8"),
        (lambda study: study.report(study.folder / "summary.csv"), "must end in .html"),
    ],
)
def test_what_a_study_lacks_is_named(study, action, cause):
    with pytest.raises(InputError, match=cause):
        action(study)
