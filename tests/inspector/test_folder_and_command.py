"""The command, the page in a real browser, and the files that must survive."""

import json
import shutil

import pandas as pd
import pytest
from planted import FAULTY, inspect, street

from sandbox import InputError
from sandbox.inspector import folder as folders
from tests.cli.command_line import COURTYARD, read_png, run, run_process
from tests.test_docs import run_examples

MARKUP = '=</script><img src=x onerror="document.title=1">&amp;{{7*7}} 街'
SMALL = "--size 32 18 --view-size 64 36 --frames 3 --sky 1 1 1"


@pytest.fixture(scope="module")
def inspection():
    scene = street(FAULTY)
    names = [
        f"{MARKUP}\udc80" if name.startswith(("jar", "smith's h")) else name for name in scene.instance_names
    ]
    return inspect(scene.replaced(instance_names=names, name=MARKUP), view_size=(48, 27))


@pytest.fixture(scope="module")
def saved(inspection, tmp_path_factory):
    return inspection.save(tmp_path_factory.mktemp("saved")).parent


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_command_writes_a_page_pictures_and_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = "--player 0 1.6 3 --player 1 1.6 -2 --eye 0 30 9 --target 0 0 0"
    done = run("inspect", COURTYARD, SMALL, "--policy radius:4 --hysteresis 0", points)
    folder = tmp_path / "courtyard-inspection"
    assert done.status == 0 and done.out.startswith("Frame 2 of 3 has") and len(done.out.splitlines()) < 12
    assert read_png(folder / "beside.png").shape[1] == 128 and read_png(folder / "boxes-1.png").std() > 5
    table = pd.read_csv(folder / "instances.csv")
    assert f"{table['bytes'].sum() / 2**20:.2f} MB resident" in done.out and (table["bytes"] == 0).any()
    assert "--eye 0 30 9 --target 0 0 0" in (folder / "inspection.html").read_text("utf-8")
    before = contents(folder)
    assert "courtyard-inspection-2" in run("inspect", COURTYARD, SMALL, points).out
    assert contents(folder) == before


@pytest.mark.parametrize("words", ["--at 3", "--view-size 0 0", "--policy nonsense", "--path nowhere"])
def test_bad_options_leave_nothing(words, tmp_path):
    done = run("inspect", COURTYARD, SMALL, "--path orbit", words, "-o", tmp_path / "out")
    assert done.status == 2 and "error: " in done.err and not any(tmp_path.iterdir())


def test_help_does_not_start_taichi():
    done = run_process("inspect --help", python=["-X", "importtime"])
    assert done.status == 0 and "--view-size" in done.out and "taichi" not in done.err


@pytest.mark.parametrize("name", ["inspection.html", "inspection.json", "instances.csv", "blas.png"])
def test_a_users_file_is_never_replaced(inspection, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        inspection.save(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_a_file_in_place_of_the_folder_is_refused_before_the_scene_is_read(tmp_path):
    (tmp_path / "out").write_text("mine")
    done = run("inspect missing.glb -o", tmp_path / "out" / "deeper")
    assert done.status == 2 and "is not a folder" in done.err


def test_saving_again_replaces_only_its_own_unchanged_files(saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "again")
    (folder / "notes.txt").write_text("mine")
    (folder / "fault-buried.png").write_text("retouched")
    clean = inspect(street(), view_size=(48, 27))
    clean.save(folder)
    assert [path.name for path in folder.glob("fault-*")] == ["fault-buried.png"]
    assert (folder / "notes.txt").read_text() == "mine" and pd.read_csv(folder / "findings.csv").empty
    (folder / "instances.csv").write_text("annotated")
    before = contents(folder)
    with pytest.raises(InputError, match="has been changed"):
        clean.save(folder)
    assert contents(folder) == before


def test_an_interrupted_save_can_be_done_again(inspection, saved, tmp_path, monkeypatch):
    folder, write = shutil.copytree(saved, tmp_path / "again"), folders._write

    def fail_late(path, content):
        if path.name == "cost.png":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(folders, "_write", fail_late)
        inspect(street(), view_size=(40, 27)).save(folder)
    inspection.save(folder)
    assert contents(folder) == contents(saved)
    assert json.loads((folder / "inspection.json").read_text())["files"].keys() == contents(folder).keys() - {
        "inspection.json"
    }


def test_names_stay_text_in_the_tables(saved):
    for file, column in (("instances.csv", "name"), ("flagged.csv", "name"), ("groups.csv", "group")):
        assert f"'{MARKUP}\\udc80" in pd.read_csv(saved / file)[column].tolist()


def test_the_page_stands_alone_in_a_browser(saved, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    address, events = shutil.copyfile(saved / "inspection.html", tmp_path / "alone.html").as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        ).new_page()
        page.on("request", lambda request: request.url == address or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", events.append)
        page.goto(address)
        assert page.title().endswith(MARKUP) and page.locator("img[onerror]").count() == 0
        assert page.locator("article.finding").count() == 7
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == len(
            list(saved.glob("*.png"))
        )
        assert not page.is_visible("#lod")
        page.click("text=LOD")
        assert page.is_visible("#lod")
        page.click("#instances >> text=GI hits")
        hits = [
            int(cell.replace(",", ""))
            for cell in page.locator("#instances td:nth-child(7)").all_inner_texts()
        ]
        assert hits == sorted(hits) and hits[-1] > 0
    assert events == []


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples("docs/inspector.md")
    assert names["inspection"].table["bytes"].sum() == names["inspection"].record.bytes
    assert read_png("boxes.png").std() > 5
