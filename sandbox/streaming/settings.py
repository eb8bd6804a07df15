"""What the streamer is asked for. The command line's options and defaults come from here."""

from dataclasses import dataclass, field, fields
from typing import Any

from sandbox.errors import InputError
from sandbox.scene import checks

MEGABYTE = 2**20


def _setting(default: Any, meaning: str, unit: str, kind: type = float) -> Any:
    return field(default=default, metadata={"help": meaning, "metavar": unit, "type": kind})


@dataclass(frozen=True)
class Streaming:
    budget_mb: float | None = _setting(None, "the most that the BVH may take, in units of 2^20 bytes", "MB")
    build_triangles: int | None = _setting(None, "the most triangles that are built in a frame", "N", int)
    latency: int = _setting(0, "frames from a mesh's being loaded to its being ready to build", "FRAMES", int)
    bandwidth_mb: float | None = _setting(None, "the most that is loaded in a frame", "MB")
    tile_size: float = _setting(
        64.0, "of the top level's tiles, and of the pieces that meshes are cut into", "M"
    )
    hysteresis: float = _setting(
        8.0, "what is no longer wanted stays until the player has gone this far", "M"
    )
    linger: int = _setting(60, "or until this many frames have passed", "FRAMES", int)
    fps: float = _setting(30.0, "frames in a second, for speeds", "FPS")

    def __post_init__(self) -> None:
        values = vars(self)
        for name, low in {
            "budget_mb": 0,
            "bandwidth_mb": 1e-6,
            "tile_size": 1e-6,
            "hysteresis": 0,
            "fps": 1e-3,
        }.items():
            if values[name] is not None or not name.endswith("_mb"):
                values[name] = checks.number(values[name], name, low, 1e30)
        for name, low in {"build_triangles": 1, "latency": 0, "linger": 0}.items():
            if values[name] is not None or name != "build_triangles":
                values[name] = checks.whole(values[name], name, low, 2**40)

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Streaming":
        known = [setting.name for setting in fields(cls)]
        if unknown := [name for name in settings if name not in known]:
            raise InputError(
                f"there is no streaming setting called {unknown[0]!r}; there are {', '.join(known)}"
            )
        return cls(**settings)

    @property
    def budget_bytes(self) -> int | None:
        return None if self.budget_mb is None else int(self.budget_mb * MEGABYTE)

    @property
    def piece_triangles(self) -> int:
        """No piece is too large to be built in one frame."""
        return min(self.build_triangles or 2**16, 2**16)
