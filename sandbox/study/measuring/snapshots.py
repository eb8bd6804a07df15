"""Pictures of the frames that are a run's worst so far."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from sandbox.formats.output import encode_jpeg
from sandbox.streaming.streamer import Streamer
from sandbox.study.keeping.rows import COLUMNS, PICTURES, Measurement, Snapshot, rank
from sandbox.study.measuring.bench import Bench
from sandbox.study.plan import Plan
from sandbox.study.resident_map import ResidentMap
from sandbox.study.statistics import root, squared

_MAP_PIXELS = 480


class Photographer:
    """The worst frame of all is also the worst so far for whichever process measures it."""

    def __init__(self, plan: Plan, bench: Bench, size: tuple[int, int]) -> None:
        self._plan, self._bench, self._size = plan, bench, size
        self._worst: dict[tuple[str, str], tuple[float, int, int]] = {}
        self._maps: WeakKeyDictionary[object, tuple[int, ResidentMap]] = WeakKeyDictionary()
        self._darkroom = ThreadPoolExecutor(1)  # encoding goes on while the next policy is traced
        self._jobs: list[Future[None]] = []

    def close(self) -> None:
        self._darkroom.shutdown(cancel_futures=True)

    def take(self, measured: Measurement, streamer: Streamer) -> None:
        """Give the measurement any snapshots by the next `finish`, until which the streamer must rest."""
        bench, path, frame = self._bench, measured.path, measured.frame
        light, pixels = measured.sums[:, COLUMNS.index("ambient")], measured.facts["pixels"]
        for kind in ("error", "flicker"):
            score = float(root(squared(measured.sums[:, COLUMNS.index(kind)], light, pixels)))
            worst = self._worst.get((measured.run, kind))
            if (kind == "flicker" and score == 0) or (worst and rank(score, path, frame) < worst):
                continue
            self._worst[measured.run, kind] = rank(score, path, frame)
            left = bench.reference_words if kind == "error" else bench.picture("before")
            snapshot = Snapshot(kind, path, frame, score, [], {})
            measured.snapshots.append(snapshot)
            shown, signed = (
                (left.read(), bench.picture("now").read()),
                bench.meter.signed(COLUMNS.index(kind)),
            )
            scale = snapshot.full_scale * light.mean() / max(pixels, 1)
            self._jobs.append(self._darkroom.submit(self._develop, snapshot, streamer, shown, signed, scale))

    def finish(self) -> None:
        while self._jobs:
            self._jobs.pop().result()

    def _develop(
        self,
        snapshot: Snapshot,
        streamer: Streamer,
        shown: Sequence[np.ndarray],
        signed: np.ndarray,
        scale: float,
    ) -> None:
        path = self._plan.paths[snapshot.path]
        if self._maps.get(streamer.scene, (None,))[0] != snapshot.path:
            chart = ResidentMap(streamer.bounds, path.eyes, _MAP_PIXELS, aspect=self._size[0] / self._size[1])
            self._maps[streamer.scene] = snapshot.path, chart
        chart = self._maps[streamer.scene][1]
        chart.clear_legend()
        pictures = [Image.frombuffer("RGBX", self._size, words, "raw", "RGBX", 0, 1) for words in shown]
        pictures += [_grey(signed, scale), Image.fromarray(chart.of_streamer(streamer, path[snapshot.frame]))]
        snapshot.map_square = [*chart.corner.tolist(), chart.pixels / chart.scale]
        snapshot.pictures = dict(zip(PICTURES, map(encode_jpeg, pictures), strict=True))


def _grey(differences: np.ndarray, scale: float) -> Image.Image:
    """Blurred by a pixel, since single paths would show as specks."""
    shares = gaussian_filter(differences, 1.0, truncate=2) / np.float32(
        scale or np.abs(differences).max() or 1
    )
    codes = 128.5 + 127 * np.copysign(np.sqrt(np.abs(shares).clip(0, 1)), shares)
    return Image.fromarray(codes.astype(np.uint8))
