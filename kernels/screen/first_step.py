"""The screen-space step of GI rays: what the GBuffer shows need not be sought in the BVH, or be in it."""

from kernels.core.lanes import as_int
from kernels.core.levels import Residency, traced_shape
from kernels.launch import func, long_kernel
from kernels.lighting.stops import SURFACE, Stops, Wave, is_absent, stop_ray
from kernels.raster import packing
from kernels.runtime import Static
from kernels.screen.edges import is_edge
from kernels.screen.march import NO_PIXEL, Screen, march_screen

_LEFT_TO_RAYS = packing.EMISSIVE | packing.GLASS | packing.UNLIT
_ANY_CREASE = 3.0  # longer than any chord


@func
def _shows_absent(given: Static, pixel: int) -> int:
    return is_absent(given[1], given[0].gbuffer.sources[pixel][1], given[2])


@long_kernel
def stop_at_screen(screen: Screen, residency: Residency, wave: Wave, stops: Stops) -> None:
    """What is resident stops only the rays that are sure to meet it: in plain sight, and off its edges.

    A pixel may be wider than its surface, and rays that were stopped there would darken the picture.
    """
    for i in range(wave.count):
        origin, direction = wave.rays.origins[i], wave.rays.directions[i]
        if origin[3] > 0:
            seed, guesses = as_int(direction[3]), residency.streamed
            hit = march_screen(
                screen,
                origin.xyz,
                direction.xyz,
                origin[3],
                guesses,
                _shows_absent,
                (screen, residency, seed),
            )
            stops.clear[i] = hit.clear
            if hit.pixel != NO_PIXEL:
                words = screen.gbuffer.words[hit.pixel]
                _, instance, traced, drawn = screen.gbuffer.sources[hit.pixel]
                if residency.streamed:
                    traced = traced_shape(residency, instance, seed)
                holds = is_absent(residency, instance, seed)
                if traced == drawn and hit.distance <= hit.clear:
                    holds = not is_edge(screen.gbuffer, screen.view, _ANY_CREASE, hit.pixel)
                if holds and not (packing.unpack_mask(words) & _LEFT_TO_RAYS):
                    stop_ray(wave, stops, i, SURFACE, hit.distance, screen.gbuffer.anchors[hit.pixel])
                    if not wave.are_shadows:
                        stops.words[i] = words
