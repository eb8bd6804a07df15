"""What one frame of streaming cost."""

import math
from dataclasses import dataclass, field, replace

from sandbox.streaming.settings import MEGABYTE

_WORK = (
    *("builds", "triangles_built", "triangles_settled", "tiles_built", "evictions"),
    *("bytes_loaded", "bytes_moved", "refits", "triangles_refitted", "rebuilds"),
)


@dataclass
class Record:
    frame: int
    # Within the budget.
    bytes: int  # of both levels, at the end of the frame
    peak_bytes: int  # while old and new levels were both held
    blas_bytes: int
    top_bytes: int
    # Beside the budget.
    free_bytes: int  # of the pool
    scratch_bytes: int  # the builder's
    shading_bytes: int  # attributes and textures, shared with the rasteriser
    # What is resident.
    instances: int
    triangles: int  # a shared tree's count once
    tiles: int
    # What was done.
    builds: int
    triangles_built: int
    triangles_settled: int  # built before the first frame, which no budget of work applies to
    tiles_built: int
    evictions: int
    bytes_loaded: int
    bytes_moved: int  # to close the pool's gaps
    # Instances that do not have what the policy asked for.
    waiting: int  # as it is not built yet
    cut: int  # as it does not fit the budget
    wanted_bytes: int  # the budget that would have held it all
    # What was done for shapes that deform. Rebuilds count as builds too.
    refits: int = 0
    triangles_refitted: int = 0
    rebuilds: int = 0
    stale: int = 0  # trees that are of an earlier pose
    seconds: dict[str, float] = field(default_factory=dict)  # by stage

    def __str__(self) -> str:
        return (
            f"{self.bytes / MEGABYTE:,.2f} MB resident: {self.instances:,} instances "
            f"and {self.triangles:,} triangles in {self.tiles:,} tiles"
        )

    def idle(self) -> "Record":
        """Of a next frame in which nothing is done."""
        return replace(self, seconds={}, **dict.fromkeys(_WORK, 0))

    def cut_note(self) -> str:
        enough = math.ceil(100 * self.wanted_bytes / MEGABYTE) / 100  # rounded up, so that it can be used
        return (
            f"The budget cut {self.cut:,} instances that the policy asked for; "
            f"all of them would take {enough:,.2f} MB."
        )
