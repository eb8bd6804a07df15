"""The one import of Taichi: start-up, the back end and what is tuned to it, and type aliases."""

import contextlib
import functools
import io
import os
import textwrap
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias

os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # or Taichi reports to its makers over the network
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "0"
os.environ["TI_ENABLE_PYBUF"] = "0"  # or it announces itself in notebooks

import taichi
from taichi.lang import kernel_impl
from taichi.lang.ast.ast_transformer_utils import ASTTransformerContext

ti: Any = taichi

if TYPE_CHECKING:
    Vec2: TypeAlias = Any
    Vec3: TypeAlias = Any
    Vec4: TypeAlias = Any
    Word: TypeAlias = Any
    Wide: TypeAlias = Any
    Static: TypeAlias = Any
else:
    Vec2, Vec3, Vec4 = ti.math.vec2, ti.math.vec3, ti.math.vec4
    Word = ti.u32
    Wide = object  # any other value: a vector as wide as the back end likes, a 64-bit number
    Static = ti.template()  # known at compile time, or passed by reference

vec2, vec3, vec4 = ti.math.vec2, ti.math.vec3, ti.math.vec4
FAR = 1e30  # stands for infinity, on which fast maths cannot be trusted


class BackendError(RuntimeError):
    """The back end that was asked for cannot be used."""


@dataclass
class Device:
    """Kernels read these at compile time, so that one source suits either back end."""

    backend: str = ""  # empty until `start`
    gpu: bool = False
    threads: int = 1  # on the CPU

    def pick(self, *, cpu: Any, gpu: Any) -> Any:
        return gpu if self.gpu else cpu

    def __str__(self) -> str:
        return "cuda" if self.gpu else f"cpu, {self.threads} thread{'s' * (self.threads > 1)}"


device = Device()


def start(backend: str = "auto") -> Device:
    """Start Taichi, once for each process. `auto` follows SANDBOX_BACKEND, and otherwise prefers CUDA."""
    if backend == "auto":
        backend = device.backend or os.environ.get("SANDBOX_BACKEND", "auto")
    if backend not in ("auto", "cpu", "cuda"):
        raise BackendError(f"the back end must be auto, cpu or cuda, not {backend!r}")
    if device.backend:
        # A second start would turn every live array into a dangling pointer.
        if backend != device.backend:
            raise BackendError(f"this process already runs on {device.backend}; restart it to use {backend}")
        return device
    ti.set_logging_level(ti.ERROR)
    use_cuda = backend != "cpu" and ti._lib.core.with_cuda()
    if backend == "cuda" and not use_cuda:
        raise BackendError("the cuda back end needs an NVIDIA GPU and its driver, and none was found")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    os.environ.pop("TI_ARCH", None)  # it would overrule the choice made here
    with contextlib.redirect_stdout(io.StringIO()):
        ti.init(
            arch=ti.cuda if use_cuda else ti.cpu,
            log_level=ti.ERROR,
            cpu_max_num_threads=int(os.environ.get("SANDBOX_THREADS") or cores or 1),
            make_cpu_multithreading_loop=False,  # hand out small blocks on demand: rays differ in cost
            default_cpu_block_dim=256,
        )
    config = ti.lang.impl.current_cfg()
    device.gpu, device.threads = use_cuda, config.cpu_max_num_threads
    device.backend = "cuda" if use_cuda else "cpu"
    return device


def taichi_func(function: Any) -> Any:
    """`ti.func`, less its search through all modules' sources for a class around the function."""
    search, kernel_impl._inside_class = kernel_impl._inside_class, lambda level_of_class_stackframe: False
    try:
        return ti.func(function)
    finally:
        kernel_impl._inside_class = search


def _position(context: Any, node: Any) -> str:
    return f'File "{context.file}", line {node.lineno + context.lineno_offset}\n'


# Taichi typesets a source excerpt for every syntax node, in case of an error. That is most of a warm start.
ASTTransformerContext.get_pos_info = _position
# And it finds and wraps a function's source again at each call of it.
kernel_impl.getsourcelines = functools.cache(kernel_impl.getsourcelines)
kernel_impl.textwrap = SimpleNamespace(fill=lambda line, **_: line.rstrip(), dedent=textwrap.dedent)
kernel_impl.getsourcefile = functools.cache(kernel_impl.getsourcefile)
# Taichi copies what a kernel assigns, and fails on an array. With this mark, assignment only names it.
ti.lang.any_array.AnyArray._data_oriented = True
