"""The passes that recipes are made of. Each takes the `Shot` first, and leaves what it is given unchanged."""

# ruff: noqa: F401, F403
from kernels.core.buffers import Buffer
from sandbox.frames.passes.ambient import *
from sandbox.frames.passes.base import combine, depth, frame_pass
from sandbox.frames.passes.display import *
from sandbox.frames.passes.effects import *
from sandbox.frames.passes.lights import *
from sandbox.frames.passes.shadows import *
from sandbox.frames.passes.traced import *
from sandbox.frames.passes.visibility import *
