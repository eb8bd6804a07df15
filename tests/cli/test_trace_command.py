"""Each option of `trace` does what it says."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from command_line import CORNELL, COURTYARD, SMALL, read_exr, read_png, run, run_process, write_floor

import sandbox
from kernels.runtime import start
from sandbox.cli.main import main
from sandbox.formats.output import write_exr
from sandbox.frames.settings import CHANNELS

ALBEDO = np.array([0.8, 0.5, 0.2])
DOWN = "--eye 0 1 0 --target 0 0 0"
FRONT = "--eye 0 1 3.5 --target 0 1 0 --fov 40 --sun-irradiance 0 --sky 0 0 0"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def traced(scene, *options):
    result = run("trace", scene, SMALL, "-o out.exr", *options)
    assert result.status == 0, result.err
    return read_exr("out.exr")


def test_a_real_process_writes_one_picture_and_says_how():
    result = run_process("trace", CORNELL, SMALL)
    assert result.status == 0, result.err
    assert [path.name for path in Path().iterdir()] == ["cornell-trace.png"]
    pixels = read_png("cornell-trace.png")
    assert pixels.shape == (16, 24, 3) and pixels.std() > 20
    assert re.search(rf"Wrote cornell-trace.png: 24 x 16.* on {start().backend}", result.out)
    assert "building the BVH" in result.err and "tracing" in result.err
    assert "taichi" not in (result.out + result.err).lower()


@pytest.mark.parametrize("frame", ["hybrid", "hybrid --no-denoise", "reference"])
def test_an_exr_holds_linear_radiance_whatever_the_exposure(frame):
    image = traced(
        write_floor(), DOWN, "--sun 3 4 0 --sun-irradiance 50 --sky 1 2 3 --exposure 4 --frame", frame
    )
    expected = ALBEDO * (40 / np.pi + np.array([1, 2, 3]))
    np.testing.assert_allclose(image, np.broadcast_to(expected, (16, 24, 3)), rtol=0.005)


def test_a_png_is_upright_and_in_colour():
    assert run("trace", CORNELL, FRONT, "--size 32 32 -o out.png").status == 0
    pixels = read_png("out.png").astype(int)
    assert pixels[16, 2].argmax() == 0 and pixels[16, -3].argmax() == 1  # the red wall, and the green
    assert pixels.sum(axis=2).max(axis=1).argmax() < 8  # the lamp


def test_an_exposure_of_0_shows_middle_grey_and_more_is_brighter():
    levels = []
    for stops in (-1, 0, 1):
        options = f"--sun-irradiance 0 --sky 0.36 0.36 0.36 -o out.png --exposure {stops}"
        assert run("trace", write_floor("Kd 0.5"), SMALL, DOWN, options).status == 0
        levels.append(read_png("out.png").mean())
    assert levels[0] + 15 < levels[1] < levels[2] - 15
    assert 105 < levels[1] < 135


def test_the_command_and_the_function_give_the_same_picture():
    image = traced(
        CORNELL, "--eye -1e-1 1 3 --target 0 .5 -1 --fov 33 --spp 3 --bounces 1 --seed 9 --sun 0 1 2"
    )
    camera = sandbox.Camera((-0.1, 1, 3), (0, 0.5, -1), 33)
    options = {"size": (24, 16), "spp": 3, "bounces": 1, "seed": 9, "sun": (0, 1, 2)}
    assert np.array_equal(image, sandbox.trace(sandbox.load(CORNELL), camera, **options).linear)


def test_the_fov_is_vertical():
    image = traced(write_floor("Kd 0\nKe 1"), "--eye 0 8 0 --target 0 0 0 --fov 90 --sky 0 0 0 --no-denoise")
    expected = np.zeros((16, 24, 3))
    expected[4:12, 8:16] = 1
    np.testing.assert_allclose(image, expected, atol=1e-3)


def test_more_samples_give_less_noise_and_so_does_the_denoiser():
    def noise(options):
        first, second = (traced(CORNELL, FRONT, options, f"--seed {seed}") for seed in (1, 2))
        return np.abs(first - second)[6:, 6:18].mean()

    few = noise("--spp 2 --no-denoise")
    assert 0 < noise("--spp 32 --no-denoise") < few / 3
    assert noise("--spp 2") < few


def test_each_bounce_adds_light():
    images = [traced(CORNELL, FRONT, f"--no-denoise --bounces {count}") for count in (0, 1, 2)]
    assert images[0].sum() < images[1].sum() < images[2].sum()


def test_the_reference_is_never_denoised():
    reference = traced(CORNELL, FRONT, "--frame reference")
    assert np.array_equal(reference, traced(CORNELL, FRONT, "--frame reference --no-denoise"))
    assert not np.array_equal(reference, traced(CORNELL, FRONT, "--no-denoise"))


def test_positions_are_given_after_up_and_scale():
    Path("plan.obj").write_text("v -400 -400 100\nv 400 -400 100\nv 0 400 100\nf 1 2 3\n")
    traced("plan.obj", "--up Z --scale 0.01 --eye 0 3 0 --target 0 0 0 --fov 10 --channel depth")
    np.testing.assert_allclose(read_exr("out.depth.exr"), 2, rtol=1e-5)


def test_a_sky_map_lights_the_scene_in_place_of_the_sun(monkeypatch):
    write_exr("sky.exr", np.full((4, 8, 3), 2.0))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(Path.cwd()))
    image = traced(write_floor(), DOWN, "--sky-map=~/sky.exr --spp 64 --no-denoise")
    np.testing.assert_allclose(image.mean(axis=(0, 1)), 2 * ALBEDO, rtol=0.01)


def test_no_light_is_added_when_the_caller_turns_it_off():
    assert not traced(write_floor(), DOWN, "--sun-irradiance 0 --sky 0 0 0").any()


def test_the_view_that_was_chosen_can_be_pasted_back():
    result = run("trace", CORNELL, SMALL, "--sky 1 1 1 -o chosen.exr")
    view = re.search(r"--eye.*--fov \S+", result.out)[0]
    np.testing.assert_allclose(traced(CORNELL, "--sky 1 1 1", view), read_exr("chosen.exr"), rtol=1e-3)


def test_an_eye_at_the_scenes_centre_needs_no_target():
    assert np.array_equal(traced(CORNELL, "--eye 0 1 0"), traced(CORNELL, "--eye 0 1 0 --target 0 1 -1"))


@pytest.mark.parametrize("size", [(1, 1), (1, 37), (37, 1), (131, 67)])
def test_any_size_works(size):
    image = traced(CORNELL, "--size {} {}".format(*size))
    assert image.shape == (size[1], size[0], 3) and np.isfinite(image).all()


@pytest.mark.parametrize(("suffix", "read"), [("png", read_png), ("EXR", read_exr)])
def test_all_channels_are_written_beside_the_picture(suffix, read):
    result = run("trace", COURTYARD, SMALL, f"--channel all -o v1.2.{suffix}")
    names = {f"v1.2.{suffix}", *(f"v1.2.{channel}.{suffix}" for channel in CHANNELS)}
    assert {path.name for path in Path().iterdir()} == names
    assert all(read(name).shape == (16, 24, 3) and name in result.out for name in names)
    assert result.status == 0 and "warning" not in result.err


def test_channels_hold_their_values():
    floor = write_floor("Kd 0.8 0.5 0.2\nKe 1 2 3\nPr 0.25\nPm 1")
    image = traced(floor, DOWN, "--no-denoise --channel all")
    values = {"albedo": ALBEDO, "normal": (0, 1, 0), "emission": (1, 2, 3), "roughness": 0.25, "metallic": 1}
    for name, value in (values | {"depth": 1, "motion": 0, "indirect": 0, "direct": image}).items():
        np.testing.assert_allclose(read_exr(f"out.{name}.exr") - value, 0, atol=0.002, err_msg=name)


def test_the_back_end_can_be_named():
    result = run("trace", CORNELL, SMALL, "--backend", start().backend)
    assert result.status == 0 and f"on {start().backend}" in result.out


def test_names_may_hold_spaces_and_any_letters():
    assert run("trace", write_floor(name="Böden 床.obj"), SMALL, DOWN).status == 0
    assert read_png("Böden 床-trace.png").any()


def test_a_missing_texture_is_a_short_warning():
    result = run("trace", write_floor("Kd 1 1 1\nmap_Kd gone.png"), SMALL, DOWN)
    assert result.status == 0
    assert re.search(r"^warning: .*gone\.png", result.err, re.MULTILINE) and ".py" not in result.err


def test_a_terminal_gets_one_line_of_progress_which_is_then_cleared(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    ticks = iter(range(10**6))
    monkeypatch.setattr("sandbox.frames.progress.time", type("Clock", (), {"monotonic": ticks.__next__}))
    assert main(["trace", str(CORNELL), *SMALL.split()]) == 0
    shown = terminal.getvalue()
    assert "\rtracing: 1 of 2 samples" in shown and "\n" not in shown
    assert re.search(r"\r +\r$", shown)
