"""`sandbox.trace` and its pictures, as a notebook uses them."""

import gc
import io
import weakref

import numpy as np
import pytest
from command_line import CORNELL, COURTYARD, read_exr, read_png

import sandbox
from kernels.launch import compile_listeners, kernel
from sandbox import Camera, InputError, Lighting
from sandbox.device.scene import on_device
from sandbox.frames.progress import Progress
from sandbox.frames.settings import CHANNELS

SMALL = {"size": (24, 16), "spp": 2}
CAMERA = Camera((0, 1, 3.5), (0, 1, 0), 40)


@pytest.fixture(scope="module")
def scene():
    return sandbox.load(CORNELL)


@pytest.fixture(scope="module")
def picture(scene):
    return sandbox.trace(scene, CAMERA, **SMALL)


def test_a_picture_and_its_channels_show_themselves(picture):
    for image in (picture, *map(picture.channel, CHANNELS)):
        assert image.linear.dtype == np.float32 and image.linear.shape[:2] == (16, 24)
        assert np.array_equal(read_png(io.BytesIO(image._repr_png_())), image.pixels)


def test_saved_files_hold_the_pixels_and_the_radiance(picture, tmp_path):
    picture.save(tmp_path / "a.png")
    picture.save(str(tmp_path / "a.exr"))
    assert np.array_equal(read_png(tmp_path / "a.png"), picture.pixels)
    assert np.array_equal(read_exr(tmp_path / "a.exr"), picture.linear)


def test_an_unknown_channel_is_refused_with_the_known_ones(picture):
    with pytest.raises(InputError, match=r"normals.*albedo"):
        picture.channel("normals")


def test_a_picture_says_enough_to_be_made_again(scene):
    first = sandbox.trace(scene, **SMALL)
    again = sandbox.trace(scene, first.camera, lighting=first.lighting, **SMALL, exposure=first.exposure)
    assert first.notes and not again.notes
    assert np.array_equal(first.pixels, again.pixels)


def test_a_later_frame_leaves_an_earlier_pictures_channels_alone(scene):
    renderer = sandbox.Renderer(scene, denoise=False, **SMALL)
    first = renderer.render(CAMERA)
    renderer.render(Camera((3, 3, 3), (0, 1, 0)))
    alone = sandbox.Renderer(scene, denoise=False, **SMALL).render(CAMERA)
    for name in ("direct", "indirect", "depth"):
        assert np.array_equal(first.channel(name).linear, alone.channel(name).linear)


def test_keywords_replace_parts_of_the_camera_and_the_lighting(scene):
    picture = sandbox.trace(
        scene, CAMERA, fov=20, lighting=Lighting(sun=(0, 1, 0)), sun_irradiance=2, **SMALL
    )
    assert picture.camera == Camera(CAMERA.eye, CAMERA.target, 20)
    assert (picture.lighting.sun, picture.lighting.sun_irradiance) == ((0, 1, 0), 2)


def test_the_files_camera_is_the_default():
    scene = sandbox.load(COURTYARD)
    assert sandbox.trace(scene, **SMALL).camera == scene.cameras[0]


def test_numpy_numbers_and_text_from_a_settings_file_are_taken(scene):
    picture = sandbox.trace(scene, eye=np.ones(3), size=np.array([8, 4]), spp=np.int64(1), exposure="1.5")
    assert picture.pixels.shape == (4, 8, 3) and picture.exposure == 1.5


@pytest.mark.parametrize(
    "options",
    [
        {"camera": (0, 1, 3)},
        {"eye": (0, 1)},
        {"eye": "here"},
        {"lighting": "daylight"},
        {"size": 512},
        {"spp": 2.5},
        {"sky": np.ones((4, 8, 4))},
        {"sky": np.ones((0, 0, 3))},
        {"sun": 1},
        {"backend": "gpu"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_wrong_arguments_raise_input_errors(scene, options):
    with pytest.raises(InputError):
        sandbox.trace(scene, **options)


def test_a_path_in_place_of_a_scene_points_to_load():
    with pytest.raises(InputError, match=r"sandbox\.load"):
        sandbox.trace(CORNELL)


def test_a_script_that_chooses_everything_prints_nothing(scene, capsys):
    sandbox.trace(scene, CAMERA, sky=1, **SMALL)
    assert capsys.readouterr() == ("", "")


def test_progress_tells_of_compiling(capsys, monkeypatch):
    @kernel
    def _fresh(count: int) -> None:
        pass

    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with Progress(None):
        _fresh(1)
    assert "compiling kernels (fresh)" in capsys.readouterr().err
    assert not compile_listeners


def test_another_scene_size_or_light_compiles_nothing(scene):
    courtyard, compiled = sandbox.load(COURTYARD), []
    for frame in ("hybrid", "reference"):
        sandbox.trace(courtyard, frame=frame, **SMALL).channel("depth")
    sandbox.trace(scene, **SMALL)._repr_png_()
    compile_listeners.append(compiled.append)
    try:
        triangle = sandbox.Scene(sandbox.Mesh(np.eye(3), [[0, 1, 2]], colours=np.eye(3)))
        for other in (triangle, sandbox.load(CORNELL, scale=3)):
            sandbox.trace(other, size=(37, 19), spp=3, seed=4).channel("normal")._repr_png_()
            sandbox.trace(other, size=(5, 9), bounces=1, frame="reference", sky=np.ones((2, 4, 3)))
    finally:
        compile_listeners.remove(compiled.append)
    assert compiled == []


def test_dropping_a_scene_frees_its_device_data():
    scene = sandbox.load(CORNELL)
    sandbox.trace(scene, **SMALL)
    uploaded = weakref.ref(on_device(scene))
    del scene
    gc.collect()
    assert uploaded() is None
