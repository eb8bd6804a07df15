"""When the streamer stops for a player who stands still.

A policy that samples its feedback goes on trading pieces for ever, and no picture would refine under it.
"""

from sandbox.streaming.record import Record
from sandbox.streaming.streamer import Streamer


class Rest:
    """It begins once what lingers has gone and what waits has come. A first frame needs no time for that."""

    def __init__(self, streamer: Streamer) -> None:
        self._streamer = streamer
        self._record: Record | None = None
        self._lingering = self._loading = 0  # frames to go

    @property
    def has_begun(self) -> bool:
        return self._record is not None and self._lingering <= 0 and self._loading <= 0

    def wake(self) -> None:
        """The player, or something else that the policy sees, has changed."""
        self._lingering = self._streamer.settings.linger + 2

    def stepped(self, record: Record) -> None:
        patience = self._streamer.settings.latency + 2
        is_new = record.builds or record.bytes_loaded or not (self._record and self._record.waiting)
        self._loading = 0 if not record.waiting else patience if is_new else self._loading - 1
        self._record, self._lingering = record, self._lingering - 1
