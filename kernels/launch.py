"""`@kernel` and `@func`: Taichi's decorators, with plain annotations, bundles and a quick launch.

A kernel's parameters are annotated `Array`, `int`, `float`, `Vec3`, `Static`, or a dataclass of these:
a bundle. Inside the kernel a bundle is the same dataclass, holding Taichi's values.
Kernels may also call undecorated functions: these run at compile time, to give a constant or an expression.
"""

import dataclasses
import functools
import gc
import inspect
import linecache
import warnings
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np

from kernels.arrays import Array, element_type
from kernels.planes import Planes
from kernels.runtime import Static, Vec3, taichi_func, ti

Function = TypeVar("Function", bound=Callable[..., Any])

compile_listeners: list[Callable[[str], None]] = []  # each hears a kernel's name before it is compiled


def func(function: Function) -> Function:
    """A function for kernels to call. Arrays, bundles and `Static` go by reference, the rest by value."""
    function.__annotations__ = {
        name: Static
        for name, kind in function.__annotations__.items()
        if name != "return" and (kind is Array or kind is Static or dataclasses.is_dataclass(kind))
    }
    return cast(Function, taichi_func(function))


def kernel(function: Function) -> Function:
    """Each outermost `for` is a parallel loop. They run in order."""
    return cast(Function, _Kernel(function, simd=False))


def long_kernel(function: Function) -> Function:
    """A kernel without Taichi's flow analysis, which triples a long one's compile time. LLVM does it too."""
    return cast(Function, _Kernel(function, simd=False, analysed=False))


def simd_kernel(function: Function) -> Function:
    """A kernel whose vectors stay whole: SIMD instructions on the CPU, wide loads on CUDA.

    On whole vectors Taichi then supports only arithmetic, comparison, min, max and select, and it
    misreads arrays whose width is not a power of two.
    """
    return cast(Function, _Kernel(function, simd=True))


def long_simd_kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, simd=True, analysed=False))


class _Kernel:
    def __init__(self, function: Callable[..., Any], simd: bool, analysed: bool = True) -> None:
        functools.update_wrapper(self, function)
        self.name, self.simd, self.analysed = function.__name__, simd, analysed
        parameters = inspect.signature(function).parameters
        self.kinds = [parameter.annotation for parameter in parameters.values()]
        function.__annotations__ = dict.fromkeys(parameters, Static)
        self.body = taichi_func(function)
        self.variants: dict[tuple[Any, ...], tuple[Any, Any, Any]] = {}
        # A launch has to be quick, so the walk through the bundles is written out once, as one expression.
        leaves = [
            leaf for name, kind in zip(parameters, self.kinds, strict=True) for leaf in _leaves(kind, name)
        ]
        self._leaf_kinds = [kind for kind, _ in leaves]
        self._flatten = eval(f"lambda {', '.join(parameters)}: [{', '.join(path for _, path in leaves)}]")
        keyed = [path + ".kind" * (kind is Array) for kind, path in leaves if kind is Array or kind is Static]
        self._key = eval(f"lambda {', '.join(parameters)}: ({''.join(f'{path}, ' for path in keyed)})")
        self._names, self._paths = list(parameters), [path for _, path in leaves]

    def __call__(self, *arguments: Any) -> None:
        values, key = self._flatten(*arguments), self._key(*arguments)
        if key not in self.variants:
            self.variants[key] = self._compile(list(zip(self._leaf_kinds, values, strict=True)))
        source, compiled, slots = self.variants[key]
        context = source.make_launch_context()
        for slot, place, kind in slots:
            value = values[place]
            if kind is int:
                context.set_arg_int(slot, int(value))
            elif kind is float:
                context.set_arg_float(slot, float(value))
            else:  # Taichi tells a device's address from the host's, and copies neither
                context.set_arg_external_array_with_shape(
                    slot, value.address, value.nbytes or 1, (value.length,), 0
                )
        ti.lang.impl.get_runtime().prog.launch_kernel(compiled, context)

    def _compile(self, leaves: list[tuple[Any, Any]]) -> tuple[Any, Any, Any]:
        for listener in compile_listeners:
            listener(self.name)
        passed = [leaf for leaf in leaves if leaf[0] is not Static]
        # Taichi keeps `call_body` for good, so it must not hold the caller's arrays.
        widths = [value.kind[2] if kind is Array else None for kind, value in passed]
        leaves = [(kind, value if kind is Static else None) for kind, value in leaves]

        used = set(self._names)

        def call_body(*values: Any) -> None:
            dynamic = (
                Planes(value, width) if width else value for value, width in zip(values, widths, strict=True)
            )
            flat = (value if kind is Static else next(dynamic) for kind, value in leaves)
            self.body(
                *[
                    _rebuild(kind, flat, name, used)
                    for kind, name in zip(self.kinds, self._names, strict=True)
                ]
            )

        # Taichi takes neither bundles nor *args, and reads kernels as text: write it a flat entry point.
        names = ", ".join(f"a{slot}" for slot in range(len(passed)))
        text = f"def {self.name}({names}):\n    call_body({names})\n"
        file = f"<entry of {self.name} {len(self.variants)} {id(self)}>"
        linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        scope: dict[str, Any] = {"call_body": call_body, "__name__": __name__}
        exec(compile(text, file, "exec"), scope)
        entry = scope[self.name]
        entry.__annotations__ = {
            f"a{slot}": ti.types.ndarray(element_type(value.kind), 1) if kind is Array else _SCALARS[kind]
            for slot, (kind, value) in enumerate(passed)
        }
        primal = ti.kernel(entry)._primal
        program = ti.lang.impl.get_runtime().prog
        config = program.config()
        config.real_matrix_scalarize, config.cfg_optimization = not self.simd, self.analysed
        collects = gc.isenabled()
        gc.disable()  # Taichi makes so many objects that the collector would take a tenth of the time
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*Calling non-taichi function")
                key = primal.ensure_compiled(*[_sample(kind, value) for kind, value in passed])
            source = primal.compiled_kernels[key]
            compiled = program.compile_kernel(config, program.get_device_caps(), source)
        finally:
            config.real_matrix_scalarize = config.cfg_optimization = True
            if collects:
                gc.enable()
        # Most of a launch's time goes to its arguments, and a kernel reads few of a bundle's members.
        places = [(place, kind) for place, kind in enumerate(self._leaf_kinds) if kind is not Static]
        slots = [((slot,), place, kind) for slot, (place, kind) in enumerate(places)]
        return source, compiled, [slot for slot in slots if self._paths[slot[1]].partition("[")[0] in used]


_SCALARS = {int: ti.i32, float: ti.f32}


def _sample(kind: Any, value: Any) -> Any:
    """A stand-in argument, from which Taichi takes only the type."""
    return np.zeros((1, value.kind[1]) if value.kind[1] else 1, value.dtype) if kind is Array else 0


def _members(bundle: Any) -> list[tuple[str, Any]]:
    return [(member.name, member.type) for member in dataclasses.fields(bundle)]


def _leaves(kind: Any, path: str) -> list[tuple[Any, str]]:
    """The plain values in a parameter, each with the expression that fetches it."""
    if kind is Array or kind is int or kind is float or kind is Static:
        return [(kind, path)]
    if kind is Vec3:
        return [(float, f"{path}[{axis}]") for axis in range(3)]
    return [leaf for name, member in _members(kind) for leaf in _leaves(member, f"{path}.{name}")]


def _rebuild(kind: Any, flat: Iterator[Any], path: str, used: set[str]) -> Any:
    """A parameter as the kernel sees it. A bundle adds to `used` the path of each member that is read."""
    if kind is Vec3:
        return ti.lang.impl.expr_init(ti.Vector([next(flat) for _ in range(3)]))
    if not dataclasses.is_dataclass(kind):
        return next(flat)
    members = {name: _rebuild(member, flat, f"{path}.{name}", used) for name, member in _members(kind)}

    def fetch(bundle: Any, name: str) -> Any:
        used.update(f"{path}.{member}" for member in (members if name == "__dict__" else [name]))
        return object.__getattribute__(bundle, name)

    # `_data_oriented` makes assignment name it, and not try to copy it.
    return type("Bundle", (cast(Any, kind),), {"__getattribute__": fetch, "_data_oriented": True})(**members)
