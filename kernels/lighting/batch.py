"""A batch of light paths, one for each pixel of a band, as it lies between the steps."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.bvh.rays import Hits, Rays
from kernels.core.geometry import Geometry
from kernels.core.levels import DRAWS, Levels, Residency
from kernels.core.materials import Materials
from kernels.core.random import mix
from kernels.launch import func
from kernels.lighting import film as parts
from kernels.lighting import lights as kinds
from kernels.lighting.lights import Lights
from kernels.runtime import Static, Wide, Word, ti, vec4

KIND_BITS = 3
MAX_PASSES = 12  # meetings with glass that use up no bounce, and faces of it that a shadow ray may cross

# What glass and mirrors make of a path, as of the ray that it has just left.
Journey = ti.types.struct(
    passes=int,  # of its surfaces, those that used up no bounce
    straight=float,  # how far it had come through sheets, since the surface that chose its direction
    in_view=int,  # true if it has met nothing but glass and mirrors
    part=int,  # of the film, for light from lamps and emitters that the shadow rays beside it bring
)


@dataclass
class Paths:
    """An element for each path. Shadow rays, `panes` and `light` lie in planes as long as the band."""

    rays: Rays
    hits: Hits
    weights: Array  # the throughput, and the last direction's density: FAR if no shadow ray vies with it
    widths: Array  # of the ray, for texture filtering
    journeys: Array  # kept only in a scene with glass or mirrors
    shadow_rays: Rays
    blocked: Array
    panes: Hits  # the last glass that each shadow ray crossed, in a scene with glass
    offers: Array  # what each shadow ray brings if it is not blocked
    light: Array  # by part
    albedos: Array  # the luminance of the visible surface's
    starts: Array  # the pixel and the seed, if the step is `listed`


@dataclass
class Step:
    first_pixel: int
    count: int
    seed: int
    sample: int  # as `reversed_index` gives it
    first_sample: int  # true if the film is to be overwritten
    depth: int  # of the surface at hand; 0 is the visible one
    slots: int  # shadow rays to leave there
    kinds: int  # KIND_BITS for each slot
    goes_on: int  # true if the BRDF's ray is to be traced to its hit
    listed: int = False  # true if the paths are those of `starts`, and not a run of pixels with a film
    lamp_slots: int = 0  # how many of the slots are for lamps
    bounces: int = 0  # that a path may take
    has_journeys: int = False


@dataclass
class Stage:
    """What paths are shaded with."""

    geometry: Geometry
    materials: Materials
    levels: Levels
    residency: Residency
    lights: Lights
    albedo_table: Array
    has_glass: Static  # its code would cost other scenes a quarter of their shading time on a GPU
    candidates: Static = 1  # for the GBuffer's rays to emitters; more than 1 takes a GPU many registers


@func
def slot_kind(step: Step, slot: int) -> int:
    return (step.kinds >> (KIND_BITS * slot)) & 7


@func
def pixel_and_key(paths: Paths, step: Step, i: int) -> tuple[int, Word]:
    pixel, seed = step.first_pixel + i, step.seed
    if step.listed:
        pixel, seed = paths.starts[i]
    return pixel, mix(seed, pixel)


@func
def path_seed(key: Word, step: Step) -> int:
    return int(mix(key, ~step.sample)) & (DRAWS - 1)


@func
def journey_of(paths: Paths, step: Step, i: int, depth: int) -> Wide:
    """As the surface at this depth left it; at -1, the camera."""
    journey = Journey(in_view=depth < 0, part=ti.select(depth <= 0, parts.FROM_LAMPS, parts.BOUNCED))
    if step.has_journeys and depth >= 0:
        row = paths.journeys[i]
        journey = Journey(int(row[0]), row[1], int(row[2]), int(row[3]))
    return journey


@func
def keep_journey(paths: Paths, step: Step, i: int, journey: Wide) -> None:
    if step.has_journeys:
        paths.journeys[i] = vec4(journey.passes, journey.straight, journey.in_view, journey.part)


@func
def offer_part(paths: Paths, step: Step, i: int, slot: int) -> int:
    """The part of the film that a shadow ray's light is for."""
    kind, part = slot_kind(step, slot), journey_of(paths, step, i, step.depth).part
    if kind == kinds.SKY_MAP or kind == kinds.ESCAPE:
        part = ti.max(part, parts.FROM_SKY)
    return ti.select(kind == kinds.SUN and step.depth == 0, parts.FROM_SUN, part)
