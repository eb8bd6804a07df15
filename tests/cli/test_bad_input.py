"""Bad input gives status 2 and one short line, and leaves an older picture whole."""

from pathlib import Path

import numpy as np
import pytest
from command_line import CORNELL, COURTYARD, SMALL, run, run_process, write_floor

from kernels.runtime import start
from sandbox.formats.output import write_exr

OLD = b"an older picture"
TRIANGLE = b"v 0 0 0\nv 1 0 0\nv 0 1 0\n"


@pytest.fixture(autouse=True)
def _beside_an_older_picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.png").write_bytes(OLD)


def assert_refused(*arguments, naming, runner=run):
    before = set(Path().rglob("*"))
    result = runner(*arguments)
    message = result.err.splitlines()[-1]
    assert result.status == 2 and "Traceback" not in result.err and "Wrote" not in result.out
    assert message.startswith("error: ") and len(message) < 300
    assert all(word in message for word in naming.split()), message
    assert Path("old.png").read_bytes() == OLD and set(Path().rglob("*")) == before
    return result


@pytest.mark.parametrize("command", ["info", "trace -o old.png"])
@pytest.mark.parametrize(
    ("name", "content", "naming"),
    [
        ("gone.obj", None, "No such"),
        ("empty.obj", b"", "empty"),
        ("points.obj", TRIANGLE, "faces"),
        ("word.obj", TRIANGLE + b"v 1 x 2\nf 1 2 3\n", "4"),
        ("index.obj", TRIANGLE + b"f 1 2 9\n", "4 9"),
        ("nan.obj", b"v nan 0 0\n" + TRIANGLE + b"f 1 2 3\n", "1"),
        ("noise.obj", np.random.default_rng(0).bytes(999), ""),
        ("cut.glb", COURTYARD.read_bytes()[:5000], ""),
        ("cut.gltf", b'{"asset": ', ""),
        ("cut.ply", b"ply\nformat ascii 1.0\nelement vertex 3\n", ""),
        ("words.stl", b"not a mesh", ""),
        ("model.fbx", b"anything", ".obj .glb"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file(command, name, content, naming):
    if content is not None:
        Path(name).write_bytes(content)
    assert_refused(command, name, naming=f"{name} {naming}")


@pytest.mark.parametrize(
    ("options", "naming"),
    [
        ("--eye 1 2 3 --target 1 2 3", "eye target same"),
        ("--eye nan 0 0", "eye finite"),
        ("--target 0 inf 0", "target finite"),
        ("--eye 1e12 0 0", "camera"),
        ("--eye 1 2", "--eye"),
        ("--fov 0", "fov"),
        ("--fov 180", "fov"),
        ("--fov -40", "fov"),
        ("--size 0 10", "size"),
        ("--size 10 -1", "size"),
        ("--size 64x64", "--size"),
        ("--size 100000 1", "size"),
        ("--size 16000 16000", "size"),
        ("--spp 0", "spp"),
        ("--spp 1.5", "spp"),
        ("--bounces -1", "bounces"),
        ("--seed -1", "seed"),
        ("--sun 0 0 0", "sun zero"),
        ("--sun nan 1 0", "sun finite"),
        ("--sun-irradiance -1", "irradiance"),
        ("--sun-irradiance 1e39", "irradiance"),
        ("--sky -1 0 0", "sky"),
        ("--sky 1e39 0 0", "sky"),
        ("--sky-map gone.hdr", "gone.hdr"),
        ("--sky-map old.png", "old.png sky"),
        ("--sky 1 1 1 --sky-map a.hdr", "--sky-map"),
        ("--exposure nan", "exposure"),
        ("--frame fast", "fast hybrid reference"),
        ("--channel colour", "colour"),
        ("--backend metal", "cpu cuda"),
        ("--scale 0", "scale"),
        ("--scale 1e-9", "scale"),
        ("--up x", "--up"),
        ("--samples 4", "--samples"),
    ],
)
def test_an_impossible_option(options, naming):
    result = assert_refused("trace", CORNELL, SMALL, "-o old.png", options, naming=naming)
    assert "tracing" not in result.err


@pytest.mark.parametrize("arguments", ["", "trace", "render a.obj"])
def test_wrong_usage_points_to_the_help(arguments):
    assert_refused(arguments, naming="--help")


@pytest.mark.parametrize(
    ("options", "naming"),
    [
        ("-o nowhere/out.png", "nowhere folder"),
        ("-o old.png/out.png", "old.png folder"),
        ("-o out.jpg", ".png .exr"),
        ("-o out", ".png .exr"),
        ("-o old.depth.png", "folder"),
        ("-o old.png --channel depth", "old.depth.png folder"),
    ],
)
def test_a_bad_output_path_is_refused_before_any_work(options, naming):
    Path("old.depth.png").mkdir()
    result = assert_refused("trace", CORNELL, options, naming=naming)
    assert len(result.err.splitlines()) == 1


def test_a_sky_map_with_a_nan():
    write_exr("sky.exr", np.full((2, 4, 3), np.nan))
    assert_refused("trace", CORNELL, "-o old.png --sky-map sky.exr", naming="sky.exr NaN")


def test_an_emitter_too_bright_to_render():
    assert_refused("trace", write_floor("Ke 1e30"), SMALL, "-o old.png", naming="paint emission")


def test_a_scene_of_no_extent():
    Path("dot.obj").write_text("v 1 1 1\nv 1 1 1\nv 1 1 1\nf 1 2 3\n")
    assert_refused("trace dot.obj -o old.png", naming="dot")


def test_an_interrupted_render_leaves_the_older_picture(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sandbox.frames.progress.Progress.count", interrupt)
    assert run("trace", CORNELL, SMALL, "-o old.png").status == 130
    assert [path.read_bytes() for path in Path().iterdir()] == [OLD]


def test_a_real_process_exits_with_2():
    assert_refused("trace gone.obj -o old.png", naming="gone.obj", runner=run_process)


def test_cuda_without_a_gpu():
    if start().gpu:
        pytest.skip("the tests run on a GPU")
    result = run_process("trace", CORNELL, SMALL, "-o old.png --backend cuda")
    if result.status == 0 and "on cuda" in result.out:
        pytest.skip("there is a GPU")
    assert result.status == 2 and result.err.startswith("error: the cuda back end needs")
