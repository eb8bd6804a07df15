"""The hybrid frame's rays, as passes."""

from collections.abc import Hashable

from kernels.ambient.probes import Probes
from kernels.core.buffers import Buffer
from kernels.core.heights import HeightField
from kernels.lighting import lights as kinds
from kernels.lighting.denoise import Denoiser
from kernels.lighting.film import PARTS, SEEN, Film, clear_part, mean_light
from kernels.lighting.tracer import Course
from kernels.raster.gbuffer import GBuffer
from sandbox.errors import InputError
from sandbox.frames.passes.base import frame_pass, size_of
from sandbox.frames.passes.traced.filling import FillIns, RayCount, screen_of
from sandbox.frames.passes.traced.gloss import as_drawn
from sandbox.frames.passes.traced.guiding import Still
from sandbox.frames.shot import Shot
from sandbox.scene import checks

_AMBIENT = (kinds.EMITTER, kinds.SKY_MAP, kinds.ESCAPE)


@frame_pass
def traced_light(
    shot: Shot,
    gbuffer: GBuffer,
    *,
    direct: bool = False,
    screen: bool = False,
    heights: HeightField | None = None,
    probes: Probes | None = None,
    thickness: float = 0.1,
    radius: float = 0.0,
    count: RayCount | None = None,
) -> Buffer:
    """Ambient light by rays against what is resident: from the sky, from emitters and from every bounce.

    With `direct`, it also has what `traced_sun` and `traced_lamps` give. These fill in for what is absent:

    - `screen`: rays try the GBuffer first. An absent surface is `thickness` times its depth thick.
    - `heights`: rays meet this height field where its instances are absent.
    - `probes`: rays end with their light at the eye's distance from the nearest absent piece, or at `radius`
      metres if that is more.
    """
    size = size_of(gbuffer)
    radius = checks.number(radius, "the radius", 0, 1e12)
    thickness = checks.number(thickness, "the thickness", 0, 10)
    _check(heights, HeightField, "heights", "what the height_field pass gives")
    _check(probes, Probes, "probes", "what the probes pass gives")
    _check(count, RayCount, "count", "a RayCount")
    history = (type(gbuffer).__name__, bool(direct), bool(screen), heights is None, probes is None)
    # The denoiser loses light at one sample a pixel, so a still picture's are all taken in its first run.
    is_still = shot.repeats > 1 and shot.settings.denoise and not direct
    key = ("still", history, size, id(heights), thickness, radius)
    stills = shot.keep(key, list[Still]) if is_still else []
    if stills and shot.repeat > 0:
        return (stills.pop() if shot.repeat == shot.repeats - 1 else stills[0]).on(shot, gbuffer)
    on_screen, fill_ins = screen_of(shot, as_drawn(gbuffer), thickness) if screen else None, None
    if screen or heights or probes or count:
        fill_ins = FillIns(shot, on_screen, heights, probes, radius, count)
    left_out, samples = () if direct else (kinds.SUN, kinds.LAMP), shot.settings.spp if is_still else shot.spp
    light = _trace(shot, gbuffer, samples, left_out, fill_ins, history)
    if is_still:
        stills[:] = [Still(shot, gbuffer, light)]
    return light


@frame_pass
def traced_sun(shot: Shot, gbuffer: GBuffer, *, heights: HeightField | None = None) -> Buffer:
    """Sunlight by the hybrid frame's shadow rays, which meet what is resident, and the `heights`."""
    return _direct(shot, gbuffer, kinds.SUN, heights)


@frame_pass
def traced_lamps(shot: Shot, gbuffer: GBuffer, *, heights: HeightField | None = None) -> Buffer:
    """The same for the scene's lights."""
    return _direct(shot, gbuffer, kinds.LAMP, heights)


def _check(given: object, kind: type, name: str, wanted: str) -> None:
    if given is not None and not isinstance(given, kind):
        raise InputError(f"{name} must be {wanted}, not {type(given).__name__}")


def _direct(shot: Shot, gbuffer: GBuffer, kind: int, heights: HeightField | None) -> Buffer:
    size, left_out = size_of(gbuffer), (*_AMBIENT, kinds.LAMP if kind == kinds.SUN else kinds.SUN)
    _check(heights, HeightField, "heights", "what the height_field pass gives")
    if not Course(left_out).kinds_at(shot.lights, 0):
        return Buffer.of_size(*size)
    fill_ins = FillIns(shot, heights=heights) if heights else None
    return _trace(shot, gbuffer, shot.spp, left_out, fill_ins, "lamps" if kind == kinds.LAMP else None)


def _trace(
    shot: Shot,
    gbuffer: GBuffer,
    samples: int,
    left_out: tuple[int, ...],
    fill_ins: FillIns | None,
    history: Hashable,
) -> Buffer:
    """What the surfaces reflect. `history` names the denoiser's; light that has no noise needs none."""
    size, kept = size_of(gbuffer), shot.kept
    film = kept.film if size == shot.size else shot.keep(("film", size), lambda: Film.of_size(*size))
    film.is_guided = shot.settings.denoise and history is not None
    # The runs of a first frame take one sequence's samples in turn, which spreads them evenly.
    seed, first = shot.seed ^ shot.repeat, shot.repeat * shot.spp
    course = Course(left_out, first, fill_ins)
    for sample in range(first, first + samples):
        kept.tracer(
            shot.world, shot.lights, shot.view, gbuffer, film, shot.settings.bounces, seed, sample, course
        )
    if not film.is_guided or (kinds.ESCAPE in left_out and film.has_clean_lamps):
        return Buffer(*size, mean_light(film, samples, range(SEEN + 1, PARTS)))
    clear_part(film, SEEN)
    denoiser = shot.keep(("denoiser", history, size), lambda: Denoiser(film.pixels, kept.history))
    return Buffer(*size, denoiser(film, samples, gbuffer, shot.lens.eye - shot.previous.eye))
