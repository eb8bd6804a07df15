"""A player who goes along a path, and can be brought back to any frame of it."""

import pickle
from dataclasses import dataclass, field
from typing import Any

from sandbox.frames.settings import Settings
from sandbox.paths import Path
from sandbox.scene.lighting import Lighting
from sandbox.scene.scene import Scene
from sandbox.streaming.illumination import Illumination
from sandbox.streaming.record import Record
from sandbox.streaming.streamer import Streamer


@dataclass
class Walk:
    scene: Scene
    path: Path
    policy: bytes  # pickled, since it may keep state, and each pass must start from the same
    lighting: Lighting
    settings: Settings
    streaming: dict[str, Any]
    _streamer: Streamer | None = field(default=None, init=False)
    record: Record = field(init=False)  # of the frame that was last gone to

    def time_of(self, frame: int) -> float:
        return self.settings.time + frame / self.path.fps

    def go_to(self, frame: int) -> Streamer:
        """As it is after that frame. To go back, it starts again."""
        streamer, self._streamer = self._streamer, None  # one that is interrupted is not kept
        if streamer is None or streamer.frame > frame + 1:
            streamer = None  # freed first
            streamer = Streamer(self.scene, pickle.loads(self.policy), **self.streaming)
            streamer.illumination = Illumination(self.lighting, self.settings.ray_length, self.settings.miss)
        while streamer.frame <= frame:
            camera, time = self.path[streamer.frame], self.time_of(streamer.frame)
            self.record = streamer.step(camera, self.settings.size, time=time)
        self._streamer = streamer
        return streamer
