"""Pictures of the frames that are a run's worst so far."""

import io
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from kernels.arrays import Array
from sandbox.streaming.streamer import Streamer
from sandbox.study.keeping.rows import COLUMNS, Measurement, Snapshot, rank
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

    def __call__(self, measured: Measurement, streamer: Streamer) -> list[Snapshot]:
        bench, path, frame, snapshots = self._bench, measured.path, measured.frame, []
        light, pixels = measured.sums[:, COLUMNS.index("ambient")], measured.facts["pixels"]
        for kind in ("error", "flicker"):
            score = float(root(squared(measured.sums[:, COLUMNS.index(kind)], light, pixels)))
            worst = self._worst.get((measured.run, kind))
            if (kind == "flicker" and score == 0) or (worst and rank(score, path, frame) < worst):
                continue
            self._worst[measured.run, kind] = rank(score, path, frame)
            left = bench.reference_words if kind == "error" else bench.picture("before")
            chart = self._map(streamer, path)
            pictures = {
                "left": self._shown(left),
                "right": self._shown(bench.picture("now")),
                "signed": _grey(bench.meter.signed(COLUMNS.index(kind)), light.mean() / max(pixels, 1)),
                "map": Image.fromarray(chart.of_streamer(streamer, self._plan.paths[path][frame])),
            }
            square = [*chart.corner.tolist(), chart.pixels / chart.scale]
            files = {name: jpeg(picture) for name, picture in pictures.items()}
            snapshots.append(Snapshot(kind, path, frame, score, square, files))
        return snapshots

    def _shown(self, words: Array) -> Image.Image:
        return Image.frombuffer("RGBX", self._size, words.read().data, "raw", "RGBX", 0, 1)

    def _map(self, streamer: Streamer, path: int) -> ResidentMap:
        if self._maps.get(streamer.scene, (None,))[0] != path:
            eyes, aspect = self._plan.paths[path].eyes, self._size[0] / self._size[1]
            self._maps[streamer.scene] = path, ResidentMap(streamer.bounds, eyes, _MAP_PIXELS, aspect=aspect)
        chart = self._maps[streamer.scene][1]
        chart.clear_legend()
        return chart


def _grey(differences: np.ndarray, mean: float) -> Image.Image:
    """Blurred by a pixel, since single paths would show as specks."""
    shares = gaussian_filter(differences, 1.0, truncate=2) / np.float32(mean or np.abs(differences).max() or 1)
    codes = 128.5 + 127 * np.copysign(np.sqrt(np.abs(shares).clip(0, 1)), shares)
    return Image.fromarray(codes.astype(np.uint8))


def jpeg(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()
