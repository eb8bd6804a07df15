import sys
import weakref

import numpy as np
import pytest
from PIL import Image, ImageSequence

from sandbox.errors import InputError
from sandbox.formats.video import check_video_path, write_video

COLOURS = [(200, 30, 30), (30, 200, 30), (30, 30, 200), (255, 255, 255), (0, 0, 0)]


@pytest.fixture(params=["out.gif", "out.mp4"])
def target(request, tmp_path):
    if request.param.endswith("mp4"):
        pytest.importorskip("av")
    return tmp_path / request.param


def flat(colours, height=18, width=32):
    return (np.full((height, width, 3), colour, np.uint8) for colour in colours)


def read_gif(path):
    with Image.open(path) as file:
        pages = [
            (np.array(page.convert("RGB")), page.info["duration"]) for page in ImageSequence.Iterator(file)
        ]
    return np.array([pixels for pixels, _ in pages], int), [delay for _, delay in pages]


@pytest.mark.parametrize("height, width, fps", [(18, 32, 30), (135, 241, 29.97), (1, 1, 0.5)])
def test_an_mp4_is_what_browsers_play(height, width, fps, tmp_path):
    av = pytest.importorskip("av")
    write_video(tmp_path / "out.MP4", flat(COLOURS, height, width), fps)
    with av.open(str(tmp_path / "out.MP4")) as file:
        codec = file.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert file.duration / 1e6 == pytest.approx(5 / fps, abs=1e-3)
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)], int)
    assert frames.shape == (5, height + height % 2, width + width % 2, 3)
    assert np.abs(frames - np.array(COLOURS)[:, None, None]).max() <= 5
    data = (tmp_path / "out.MP4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")  # so that it plays while it loads


@pytest.mark.parametrize("fps, count", [(30, 31), (24, 7), (50, 9), (60, 61), (240, 103), (0.5, 2), (10, 1)])
def test_a_gif_lasts_as_long_as_its_frames(fps, count, tmp_path):
    write_video(tmp_path / "out.gif", flat(range(count)), fps)
    frames, delays = read_gif(tmp_path / "out.gif")
    assert abs(sum(delays) - 1000 * count / fps) <= 5 and min(delays) >= 20
    assert len(frames) == count or fps > 50


def test_a_gif_has_one_palette_that_serves_its_last_frames_too(tmp_path):
    frames = np.array(list(flat(COLOURS, 41, 63)))
    frames[:, :20] = np.random.default_rng(0).integers(60, 120, (20, 63, 3))
    write_video(tmp_path / "out.gif", frames[:, ::-1], 10)
    written = read_gif(tmp_path / "out.gif")[0][:, ::-1]
    assert (written[:, :20] == written[0, :20]).all()
    assert np.abs(written - frames).mean(axis=(1, 2, 3)).max() < 5


def test_a_gif_keeps_small_vivid_marks(tmp_path):
    frame = np.random.default_rng(0).integers(90, 170, (200, 200, 3), np.uint8)
    frame[0, :5] = COLOURS
    write_video(tmp_path / "out.gif", [frame], 10)
    assert np.abs(read_gif(tmp_path / "out.gif")[0][0, 0, :5] - COLOURS).max() <= 4


def test_frames_are_not_kept(target):
    seen, alive = [], []

    def frames():
        for frame in flat(range(40)):
            seen.append(weakref.ref(frame))
            alive.append(sum(reference() is not None for reference in seen))
            yield frame

    write_video(target, frames(), 30)
    assert len(alive) == 40 and max(alive) <= 4


@pytest.mark.parametrize("error", [KeyboardInterrupt(), RuntimeError("device lost"), OSError("no scene")])
def test_a_fault_in_rendering_passes_through_and_leaves_the_older_file(error, target):
    def frames():
        yield from flat(COLOURS)
        raise error

    target.write_bytes(b"older")
    with pytest.raises(type(error)) as caught:
        write_video(target, frames(), 30)
    assert caught.value is error and [path.read_bytes() for path in target.parent.iterdir()] == [b"older"]


@pytest.mark.parametrize("room", [0, 500, -1])
def test_a_full_disk_leaves_the_older_video(room, target):
    resource = pytest.importorskip("resource")
    write_video(target, flat(COLOURS), 30)
    older, limits = target.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=target.name):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room % len(older), limits[1]))
        try:
            write_video(target, flat(COLOURS), 30)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [older]


@pytest.mark.parametrize(
    "frames, fps, cause",
    [
        ([], 30, "at least one frame"),
        ([*flat([0]), *flat([0], 4, 4)], 30, "frame 1 has the shape"),
        ([np.zeros((4, 4, 3))], 30, "uint8"),
        ([np.zeros((4, 4), np.uint8)], 30, "height, width, 3"),
        (list(flat([0])), 0, "fps"),
    ],
)
def test_bad_frames_are_refused(frames, fps, cause, target):
    with pytest.raises(InputError, match=cause):
        write_video(target, frames, fps)
    assert not list(target.parent.iterdir())


def test_the_path_is_checked_before_rendering(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert check_video_path(str(tmp_path / "out.gif")) == tmp_path / "out.gif"
    for name, cause in [
        ("a.mp4", r"gi-sandbox\[video\]"),
        ("a.avi", "mp4 or .gif"),
        ("b/a.gif", "does not exist"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_video_path(tmp_path / name)
    assert not list(tmp_path.iterdir())
