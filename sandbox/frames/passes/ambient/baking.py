"""What all bakes share: the whole scene with nothing in it that moves, and a cache of their results."""

import dataclasses
import io
import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from kernels.ambient.gather import Gathered, Gatherer, Sites
from kernels.bvh.rays import World
from kernels.lighting.lights import Lights
from sandbox.device.lights import upload_lights
from sandbox.device.scene import DeviceScene
from sandbox.frames.shot import Shot
from sandbox.scene import store
from sandbox.scene.scene import Scene
from sandbox.streaming.resident import all_resident

# A change to any code in these folders may change a bake, so it makes earlier ones stale.
_FOLDERS = (
    *("kernels/ambient", "kernels/bvh", "kernels/core", "kernels/lighting"),
    *("sandbox/device", "sandbox/frames/passes/ambient"),
)
_KIND = "bakes"
_MEMORY_BYTES = 256 * 2**20  # of results, for each scene
_GLANCES = (0.0, 0.37, 1.9, 7.3)  # a light that is the same at all these times is taken to be fixed

Arrays = tuple[np.ndarray, ...]


class Bakery:
    """One for each scene on the device. It builds no BVH until something is missing from the cache."""

    def __init__(self, shot: Shot) -> None:
        source, self.origin = shot.source, shot.scene.origin
        rigged = np.array([mesh.rig is not None and source.animation is not None for mesh in source.meshes])
        self.is_fixed = ~rigged[source.instance_mesh]
        self.is_fixed[source.animated] = False
        self.bounds = source.bounds - self.origin
        self.scene = _fixed_part(source, self.is_fixed)
        self._shared = None if shot.streamer else weakref.ref(shot.scene)
        self._key = store.hashed(
            f"{store.source_hash(*_FOLDERS)} {_fingerprint(self.scene)}", [self.origin, self.bounds]
        )
        self._memory: OrderedDict[str, Arrays] = OrderedDict()
        self._held = 0
        self._lit: tuple[object, str, Lights | None] = (None, "", None)

    @classmethod
    def of(cls, shot: Shot) -> "Bakery":
        if "bakery" not in shot.scene.derived:
            shot.scene.derived["bakery"] = cls(shot)
        return shot.scene.derived["bakery"]

    @cached_property
    def _own(self) -> DeviceScene:
        return DeviceScene(self.scene, self.origin)

    @property
    def device(self) -> DeviceScene:
        return (self._shared and self._shared()) or self._own

    @property
    def world(self) -> World:
        return all_resident(self.device).world

    def light_key(self, shot: Shot) -> str:
        """Stands for all that a bake of light depends on, beside the scene."""
        if self._lit[0] is not shot.lighting:
            self._lit = shot.lighting, _fingerprint(shot.lighting), None
        return f"{self._lit[1]} {shot.settings.bounces}"

    def gather(self, shot: Shot, sites: Sites, rounds: int) -> Iterator[Gathered]:
        self.light_key(shot)
        lights = self._lit[2] or upload_lights(
            shot.lighting, self.device.emitters, self.scene.lights, self.origin
        )
        self._lit = (*self._lit[:2], lights)
        return Gatherer(lights, sites).batches(self.world, shot.lens.view(), shot.settings.bounces, rounds)

    def find(self, name: str) -> Arrays | None:
        """`name` holds all that the result depends on, beside the scene."""
        if name in self._memory:
            self._memory.move_to_end(name)
        elif (body := store.read(_KIND, store.hashed(self._key + name))) is not None:
            file, arrays = io.BytesIO(body), []
            while file.tell() < len(body):
                arrays.append(np.load(file))
            self._hold(name, tuple(arrays))
        return self._memory.get(name)

    def keep(self, name: str, arrays: Arrays) -> Arrays:
        file = io.BytesIO()
        for array in arrays:
            np.save(file, array)
        store.write(_KIND, store.hashed(self._key + name), file.getvalue())
        self._hold(name, arrays)
        return arrays

    def cached(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        return self.find(name) or self.keep(name, make())

    def _hold(self, name: str, arrays: Arrays) -> None:
        self._memory[name] = arrays
        self._held += sum(array.nbytes for array in arrays)
        while self._held > _MEMORY_BYTES and len(self._memory) > 1:
            self._held -= sum(array.nbytes for array in self._memory.popitem(last=False)[1])


def _fixed_part(scene: Scene, is_fixed: np.ndarray) -> Scene:
    """A new object, so that the device's data does not keep the caller's scene alive."""
    if scene.animation is None:
        return scene.replaced()
    poses = [scene.pose(time, (0, 0, 0)).lights or () for time in _GLANCES]
    lights = [light for light in poses[0] if all(light in others for others in poses)]
    kept = is_fixed if is_fixed.any() else ~is_fixed  # a scene cannot be empty, but rays may pass through it
    used, numbers = np.unique(scene.instance_mesh[kept], return_inverse=True)
    meshes, traced = [scene.meshes[index] for index in used], (scene.traced & is_fixed)[kept]
    return Scene(meshes, numbers, scene.transforms[kept], name=scene.name, lights=lights, traced=traced)


def _fingerprint(thing: object) -> str:
    """A hash of a scene, or of a dataclass of arrays and plain values."""
    words: list[str] = []
    arrays: list[np.ndarray] = []
    met: dict[int, int] = {}

    def visit(part: object) -> None:
        if isinstance(part, tuple):
            words.append(f"({len(part)}")
            for item in part:
                visit(item)
        elif not (isinstance(part, np.ndarray) or dataclasses.is_dataclass(part)):
            words.append(repr(part))
        elif id(part) in met:
            words.append(f"#{met[id(part)]}")
        else:
            met[id(part)] = len(met)
            words.append(type(part).__name__)
            if isinstance(part, np.ndarray):
                arrays.append(part)
            else:
                visit(tuple(getattr(part, field.name) for field in dataclasses.fields(part)))

    if isinstance(thing, Scene):
        thing = thing.meshes, thing.instance_mesh, thing.transforms, thing.lights, thing.traced
    visit(thing)
    return store.hashed(" ".join(words), arrays)
