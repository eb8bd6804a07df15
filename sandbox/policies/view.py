"""What a policy sees of one frame."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from sandbox.errors import InputError
from sandbox.policies.traffic import Gauge, Lookout, Terms, Traffic
from sandbox.scene.camera import Camera
from sandbox.scene.checks import freeze

# Any scene may be asked for these, so that one policy runs on all scenes. Other unknown tags are typos.
STANDARD_TAGS = ("foliage", "terrain")

_TINY = 1e-12  # stands in for a distance of 0, so that 0 / 0 gives 0


@dataclass(frozen=True, eq=False)
class LodTable:
    """The LOD chains of S shapes. Rows are padded to L levels by repeating the coarsest."""

    counts: np.ndarray  # (S,) levels of each shape, at least 1
    triangles: np.ndarray  # (S, L)
    bytes: np.ndarray  # (S, L)
    errors: np.ndarray  # (S, L) in mesh units


class Catalog(Protocol):
    """All N instances of a scene, where a piece counts as an instance, and their S shapes."""

    @property
    def bounds(self) -> np.ndarray:
        """(N, 2, 3) float64: the lowest and the highest corner, in the file's coordinates."""

    @property
    def shape(self) -> np.ndarray:
        """(N,) int, equal for instances that share a BLAS."""

    @property
    def scale(self) -> np.ndarray:
        """(N,): what an error in mesh units is multiplied by."""

    @property
    def tags(self) -> Mapping[str, np.ndarray]:
        """Name -> (N,) bool."""

    @property
    def full_triangles(self) -> np.ndarray:
        """(S,) at level 0."""

    @property
    def full_bytes(self) -> np.ndarray:
        """(S,) at level 0."""

    def lod_table(self) -> LodTable:
        """Makes the LOD chains at its first call."""


class _field:
    """An array that is worked out at its first use, and then kept read-only."""

    def __init__(self, compute: Callable[[Any], np.ndarray]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, view: object, owner: type | None = None) -> np.ndarray:
        if view is None:
            return self  # type: ignore[return-value]
        array = vars(view)[self._compute.__name__] = freeze(self._compute(view))
        return array


class View:
    """Arrays with a row for each of n instances. They are copies, so no policy can harm the catalog.

    A view serves one frame: a field that is first read later sees the catalog as it is then.
    """

    instances: np.ndarray  # (n,) ascending ids
    current: np.ndarray  # (n,) the level that is resident now, or ABSENT
    camera: Camera
    size: tuple[int, int]  # width and height of the picture
    velocity: np.ndarray  # (3,) of the eye, in metres a second
    frame: int
    time: float  # seconds
    budget_bytes: float  # inf when there is no budget
    _catalog: Catalog
    _gauge: Gauge | None
    _tagged: dict[str, np.ndarray]

    def __init__(
        self,
        catalog: Catalog,
        instances: ArrayLike,
        current: ArrayLike,
        camera: Camera,
        size: tuple[int, int],
        velocity: ArrayLike = (0.0, 0.0, 0.0),
        frame: int = 0,
        time: float = 0.0,
        budget_bytes: float | None = None,
        gauge: Gauge | None = None,
    ) -> None:
        vars(self).update(
            instances=freeze(np.array(instances, np.int64)),
            current=freeze(np.array(current, np.int64)),
            camera=camera,
            size=tuple(size),
            velocity=freeze(np.array(velocity, np.float64)),
            frame=frame,
            time=time,
            budget_bytes=math.inf if budget_bytes is None else budget_bytes,
            _catalog=catalog,
            _gauge=gauge,
            _tagged={},
        )

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a view is read-only: keep {name!r} in a variable of your own")

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"a view is read-only: {name!r} cannot be deleted")

    def __len__(self) -> int:
        return len(self.instances)

    def __repr__(self) -> str:
        return f"<View of {len(self):,} instances from {self.camera.eye}, frame {self.frame}>"

    def subset(self, rows: np.ndarray) -> "View":
        """The same frame with fewer instances, chosen by a mask or by ascending row numbers."""
        frame = (self.camera, self.size, self.velocity, self.frame, self.time, self.budget_bytes)
        return View(self._catalog, self.instances[rows], self.current[rows], *frame, self._gauge)

    @_field
    def eye(self) -> np.ndarray:
        """(3,)"""
        return np.array(self.camera.eye)

    @_field
    def axes(self) -> np.ndarray:
        """(3, 3): the camera's unit right, up and forward vectors, as rows."""
        return self.camera.axes()

    @_field
    def forward(self) -> np.ndarray:
        """(3,) unit vector."""
        return self.axes[2]

    @property
    def focal_length(self) -> float:
        """The pixels that one metre covers at a distance of one metre."""
        return 0.5 * self.size[1] / math.tan(math.radians(self.camera.fov) / 2)

    @_field
    def bounds(self) -> np.ndarray:
        """(n, 2, 3): the lowest and the highest corner."""
        return self._catalog.bounds.take(self.instances, axis=0)

    @_field
    def _corners(self) -> np.ndarray:
        """The bounds from the eye, as (2, 3, n): NumPy is several times faster along long rows."""
        return np.subtract(self.bounds.transpose(1, 2, 0), self.eye[:, None], order="C")

    @_field
    def distance(self) -> np.ndarray:
        """From the eye to the nearest point of the bounds; 0 inside them."""
        low, high = self._corners
        nearest = np.minimum(high, 0.0)
        return _lengths(np.maximum(nearest, low, out=nearest))

    @_field
    def centre(self) -> np.ndarray:
        """(n, 3): the middle of the bounds."""
        return 0.5 * (self.bounds[:, 0] + self.bounds[:, 1])

    @_field
    def centre_distance(self) -> np.ndarray:
        """From the eye to the middle of the bounds."""
        return 0.5 * _lengths(self._corners[0] + self._corners[1])

    @_field
    def radius(self) -> np.ndarray:
        """Of the sphere around the bounds."""
        return 0.5 * _lengths(self._corners[1] - self._corners[0])

    @_field
    def angle(self) -> np.ndarray:
        """The degrees that the sphere spans from side to side; 180 from inside it."""
        sine = np.minimum(self.radius / np.maximum(self.centre_distance, _TINY), 1.0)
        return np.arcsin(sine) * (360 / math.pi)

    @_field
    def pixels(self) -> np.ndarray:
        """How wide the sphere would be in the middle of the picture; inf from inside it."""
        width = 2 * self.focal_length * np.tan(self.angle * (math.pi / 360))
        return np.where(self.angle < 180, width, np.inf)

    @_field
    def visible(self) -> np.ndarray:
        """Whether the bounds may be in the frustum. Nothing occludes, and there is no far plane."""
        return self.in_frustum()

    def in_frustum(self, degrees: float = 0.0, margin: float = 0.0) -> np.ndarray:
        """`visible`, with each side turned out by `degrees` (to 90 at most) and moved out by `margin`."""
        normals = [(0.0, 0.0, 1.0)]
        for x, y, pixels in ((1, 0, self.size[0]), (0, 1, self.size[1])):
            half = min(math.atan(0.5 * pixels / self.focal_length) + math.radians(degrees), math.pi / 2)
            cos, sin = math.cos(half), math.sin(half)
            normals += [(x * cos, y * cos, sin), (-x * cos, -y * cos, sin)]
        return self.furthest_along(normals @ self.axes).min(axis=0) >= -margin

    def furthest_along(self, directions: np.ndarray) -> np.ndarray:
        """(k, n): how far from the eye the bounds get along each of (k, 3) unit directions."""
        weights = np.concatenate([np.minimum(directions, 0.0), np.maximum(directions, 0.0)], axis=1)
        return weights @ self._corners.reshape(6, -1)

    @property
    def tags(self) -> tuple[str, ...]:
        """The names that `tagged` takes."""
        return tuple(sorted({*STANDARD_TAGS, *self._catalog.tags}))

    def tagged(self, tag: str) -> np.ndarray:
        """Whether each instance has the tag."""
        if tag not in self._tagged:
            if tag in self._catalog.tags:
                mask = self._catalog.tags[tag].take(self.instances)
            elif tag in STANDARD_TAGS:
                mask = np.zeros(len(self), bool)
            else:
                raise InputError(f"the scene has no tag {tag!r}; the tags are {', '.join(self.tags)}")
            self._tagged[tag] = freeze(mask)
        return self._tagged[tag]

    @_field
    def shape(self) -> np.ndarray:
        """Equal for instances that share a BLAS, and so pay for its bytes once."""
        return self._catalog.shape.take(self.instances)

    @_field
    def full_triangles(self) -> np.ndarray:
        """At level 0. Unlike `triangles`, it makes no LOD chains."""
        return self._catalog.full_triangles.take(self.shape)

    @_field
    def full_bytes(self) -> np.ndarray:
        """At level 0. Unlike `bytes`, it makes no LOD chains."""
        return self._catalog.full_bytes.take(self.shape)

    @_field
    def levels(self) -> np.ndarray:
        """How many levels each instance has."""
        return self._catalog.lod_table().counts.take(self.shape)

    @_field
    def triangles(self) -> np.ndarray:
        """(n, L) for each level; columns past an instance's coarsest repeat it."""
        return self._by_level(self._catalog.lod_table().triangles)

    @_field
    def bytes(self) -> np.ndarray:
        """(n, L) of the BLAS, for each level."""
        return self._by_level(self._catalog.lod_table().bytes)

    @_field
    def error(self) -> np.ndarray:
        """(n, L) in metres, for each level."""
        error = self._by_level(self._catalog.lod_table().errors).astype(np.float64, copy=False)
        error *= self._catalog.scale.take(self.instances)[:, None]
        return error

    @_field
    def screen_error(self) -> np.ndarray:
        """(n, L) in pixels at `distance`, for each level; inside the bounds any error is huge."""
        return self.error * (self.focal_length / np.maximum(self.distance, _TINY))[:, None]

    @_field
    def hits(self) -> np.ndarray:
        """The recent share of GI rays' first hits. Only what is resident can be hit."""
        return self.traffic().hits.take(self.instances)

    @_field
    def light(self) -> np.ndarray:
        """The recent share of the bounced light, by the instance that sent it to the visible surface."""
        return self.traffic().light.take(self.instances)

    def traffic(self, lookout: Lookout | None = None) -> Traffic:
        """All that is gathered, for all of the scene's instances."""
        if not isinstance(lookout, Lookout | None):
            raise InputError(f"expected a Lookout, not {type(lookout).__name__}")
        return self._streamed.traffic(lookout or Lookout())

    @property
    def terms(self) -> Terms:
        return self._streamed.terms(self.instances)

    @property
    def memory(self) -> dict[Any, Any]:
        """For a policy's own use from frame to frame. Each streamer has its own."""
        return self._streamed.memory

    @property
    def _streamed(self) -> Gauge:
        if self._gauge is None:
            raise InputError("only a streamer's view has feedback, terms and a memory")
        return self._gauge

    def _by_level(self, table: np.ndarray) -> np.ndarray:
        """Each level's column is contiguous, as policies work through the few levels one by one."""
        return table.T.take(self.shape, axis=1).T


def _lengths(vectors: np.ndarray) -> np.ndarray:
    """Of the columns of a (3, n) array, which is overwritten."""
    vectors *= vectors
    return np.sqrt(vectors[0] + vectors[1] + vectors[2])
