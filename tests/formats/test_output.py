import os

import numpy as np
import OpenEXR
import pytest

from sandbox.errors import InputError
from sandbox.formats.images import read_pixels
from sandbox.formats.output import check_output_path, encode_png, write_exr, write_png

PICTURE = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)
WRITERS = [(write_png, "out.png"), (write_exr, "out.exr")]


def test_png_keeps_the_pixels_of_a_view(tmp_path):
    view = PICTURE.transpose(1, 0, 2)[::-1]
    write_png(tmp_path / "out.png", view)
    assert (tmp_path / "out.png").read_bytes() == encode_png(view)
    assert np.array_equal(read_pixels(tmp_path / "out.png", "out")[..., :3], view)


def test_exr_keeps_the_floats_of_a_view(tmp_path):
    view = (PICTURE * np.float32(1234.567) - 5).transpose(1, 0, 2)[::-1]
    write_exr(tmp_path / "out.exr", view)
    with OpenEXR.File(str(tmp_path / "out.exr"), separate_channels=True) as file:
        assert sorted(file.channels()) == ["B", "G", "R"]
        written = np.dstack([file.channels()[name].pixels for name in "RGB"])
    assert written.dtype == np.float32 and np.array_equal(written, view)


@pytest.mark.parametrize("write, name", WRITERS)
def test_the_file_has_ordinary_permissions_and_is_alone(write, name, tmp_path):
    (tmp_path / "plain").touch()
    write(tmp_path / name, PICTURE)
    assert (tmp_path / name).stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert {path.name for path in tmp_path.iterdir()} == {name, "plain"}


@pytest.mark.parametrize("write, name", WRITERS)
@pytest.mark.parametrize("room", [0, 100, -1])
def test_a_full_disk_leaves_the_older_file(write, name, room, tmp_path):
    resource = pytest.importorskip("resource")
    write(tmp_path / name, PICTURE)
    older = (tmp_path / name).read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=name):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room % len(older), limits[1]))
        try:
            write(tmp_path / name, PICTURE)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [older]


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link.png").symlink_to("real.png")
    write_png(tmp_path / "link.png", PICTURE)
    assert (tmp_path / "link.png").is_symlink() and (tmp_path / "real.png").is_file()


def test_checking_a_good_path_leaves_nothing(tmp_path):
    assert check_output_path(str(tmp_path / "OUT.PNG")) == tmp_path / "OUT.PNG"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "name, cause",
    [
        ("out.jpg", "must end in"),
        ("absent/out.png", "does not exist"),
        ("folder.png", "is a folder"),
        ("n" * 300 + ".png", "too long"),
    ],
)
def test_a_bad_path_is_refused(name, cause, tmp_path):
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(InputError, match=cause):
        check_output_path(tmp_path / name)


def test_an_unwritable_folder_is_refused(tmp_path):
    tmp_path.chmod(0o500)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user can write anywhere")
    with pytest.raises(InputError, match="Permission denied"):
        check_output_path(tmp_path / "out.png")


@pytest.mark.parametrize("picture", [PICTURE / 255, PICTURE[..., 0], PICTURE[:0]])
def test_png_refuses_other_arrays(picture):
    with pytest.raises(InputError):
        encode_png(picture)
