"""An edge-aware, variance-guided filter with a history, after Schied et al.'s SVGF.

Light from emitters and light from sky and bounces are filtered side by side, each divided by the albedo:
eight lanes, of which the fourth and eighth hold a second moment or a variance. Sunlight has no noise,
and nor has that of a few point lights.
"""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core.surface import is_sharp
from kernels.core.vectors import luminance
from kernels.launch import func, kernel, simd_kernel
from kernels.lighting import film as parts
from kernels.lighting.film import Film
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_depth, unpack_motion
from kernels.runtime import FAR, Static, Vec3, Wide, ti, vec2, vec3, vec4

# For each level, the squared difference that is taken for noise, in variances: for light from emitters, whose
# shadows are the sharper, and for the rest. Fitted to the FLIP of five scenes at 4 and 16 samples.
_TOLERANCES = ((1.3, 6.0), (1.3, 11.0), (0.4, 7.0), (0.4, 14.0), (0.4, 27.0))
_SHARPNESS = 19.0
_CLEAN = 0.03  # a variance, over the square of the light
_SIDE = 0.53  # a neighbour's weight, to the centre's 1
_HASTY = 2.0  # the most frames of bounced light that are kept while lamps change


@dataclass
class Layer:
    """One frame's state."""

    signal: Array  # with second moments
    frames: Array  # how many each pixel has gathered
    guides: Array  # the position from the eye, the share of samples that met a surface, the normal, a spare
    faces: Array

    @classmethod
    def of_size(cls, pixels: int) -> "Layer":
        return cls(Array(pixels, width=8), Array(pixels), Array(pixels, width=8), Array(pixels, width=4))


class Denoiser:
    """Each call blends with the calls before, by motion vectors, over at most `history` frames."""

    def __init__(self, pixels: int, history: int) -> None:
        self._history = history
        self._now, self._past = Layer.of_size(pixels), Layer.of_size(pixels if history > 1 else 0)
        self._work = [Array(pixels, width=8), Array(pixels, width=8)]
        self._carried = Array(pixels)
        self._has_past, self._lamp_stamp = False, 0

    def __call__(self, film: Film, samples: int, gbuffer: GBuffer, eye_motion: Vec3) -> Array:
        """A new image of the film's radiance. The eye has moved by `eye_motion` since the last call."""
        fresh, past = self._work
        _demodulate(film, samples, self._now, fresh)
        if self._has_past:
            _reproject(
                film.width,
                film.height,
                film.looks_beyond,
                gbuffer,
                eye_motion,
                self._now,
                self._past,
                past,
                self._carried,
            )
        result = self._past.signal if self._history > 1 else past
        _blend(
            film.width,
            film.height,
            samples,
            self._history if self._has_past else 1,
            film.lamp_stamp != self._lamp_stamp,
            self._now,
            fresh,
            past,
            self._carried,
            result,
        )
        source, target, self._lamp_stamp = result, fresh, film.lamp_stamp
        for level, tolerances in enumerate(_TOLERANCES):
            _filter(film.width, film.height, 1 << level, *tolerances, self._now, source, target)
            source, target = target, source
        image = Array(film.pixels, width=3)
        _compose(film, samples, source, image)
        if self._history > 1:
            self._now, self._past, self._has_past = self._past, self._now, True
        return image


def _falloff(distance: Wide) -> Wide:
    """Much like exp(-distance), and 0 from 4 on."""
    return ti.max(1 - 0.25 * distance, 0.0) ** 4


@func
def _unlikeness(here: Wide, face: Wide, there: Wide) -> float:
    """0 if two pixels' guides say that they show the same plane; from 4 on, they show different surfaces."""
    d = there - here
    off_plane = d[0] * face[0] + d[1] * face[1] + d[2] * face[2]
    slope = off_plane * off_plane / (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + face[3])
    turn = d[4] * d[4] + d[5] * d[5] + d[6] * d[6]
    return ti.select(there[3] > 0, _SHARPNESS * (slope + turn), FAR)


@func
def _albedo(film: Film, pixel: int) -> Vec3:
    return ti.max(film.guides[parts.ALBEDO * film.pixels + pixel], parts.ALBEDO_FLOOR * film.cover[pixel])


@kernel
def _demodulate(film: Film, samples: int, now: Layer, fresh: Array) -> None:
    for pixel in range(film.pixels):
        cover = film.cover[pixel]
        signal, guides = ti.Vector([0.0] * 8), ti.Vector([0.0] * 8)
        if cover > 0:
            albedo, moments = _albedo(film, pixel), film.moments[pixel] / cover
            lamps = film.light[parts.FROM_LAMPS * film.pixels + pixel] / albedo
            ambient = (
                film.light[parts.FROM_SKY * film.pixels + pixel]
                + film.light[parts.BOUNCED * film.pixels + pixel]
            ) / albedo
            signal[0:4] = vec4(lamps, ti.max(moments[1] - moments[0] ** 2, 0.0) + luminance(lamps) ** 2)
            if film.has_clean_lamps:
                signal[0:4] = vec4(0.0)
            signal[4:8] = vec4(ambient, ti.max(moments[3] - moments[2] ** 2, 0.0) + luminance(ambient) ** 2)
            position = film.guides[parts.POSITION * film.pixels + pixel] / cover
            guides[0:4] = vec4(position, cover / samples)
            guides[4:7] = film.guides[parts.NORMAL * film.pixels + pixel] / cover
            # The fourth lane is the square of a distance too small to tell planes apart by: a pixel or two.
            blur = 2 * position.norm() / film.height
            now.faces[pixel] = vec4(
                film.guides[parts.FACE * film.pixels + pixel] / cover, blur * blur + 1e-30
            )
        fresh[pixel], now.guides[pixel] = signal, guides


@kernel
def _reproject(
    width: int,
    height: int,
    looks_beyond: int,
    gbuffer: GBuffer,
    eye_motion: Vec3,
    now: Layer,
    past: Layer,
    found: Array,
    carried: Array,
) -> None:
    """Fetch each pixel's history from the four pixels where its surface was, if they showed that surface."""
    for pixel in range(width * height):
        here = now.guides[pixel]
        here[0:3] += eye_motion
        if gbuffer.has_shifts:
            here[0:3] += gbuffer.shifts[pixel]
        at = vec2(pixel % width, pixel // width) + unpack_motion(gbuffer.words[pixel])
        signal, frames, total = ti.Vector([0.0] * 8), 0.0, 0.0
        for corner in range(ti.select(here[3] > 0, 4, 0)):
            x, y = int(ti.floor(at[0])) + (corner & 1), int(ti.floor(at[1])) + (corner >> 1)
            if 0 <= x < width and 0 <= y < height:
                there = y * width + x
                if _unlikeness(here, now.faces[pixel], past.guides[there]) < 2:
                    weight = (1 - ti.abs(at[0] - x)) * (1 - ti.abs(at[1] - y))
                    signal += weight * past.signal[there]
                    frames += weight * past.frames[there]
                    total += weight
        found[pixel] = signal / ti.max(total, 1e-6)
        frames = ti.select(total > 0.01, frames / ti.max(total, 1e-6), 0.0)
        if looks_beyond and frames > 0:
            # What a mirror or glass shows slides over it. Keep the frames in which that is a pixel or so.
            s = read_surface(gbuffer, pixel)
            if is_sharp(s):
                slide = eye_motion.norm() * height / ti.max(unpack_depth(gbuffer.words[pixel]), 1e-20)
                frames = ti.min(frames, ti.floor(2 / ti.max(slide, 1e-3)))
        carried[pixel] = frames


@simd_kernel
def _blend(
    width: int,
    height: int,
    samples: int,
    history: int,
    lamps_changed: int,
    now: Layer,
    fresh: Array,
    past: Array,
    carried: Array,
    result: Array,
) -> None:
    """Join this frame to its history, and give the outcome with the variance of its mean."""
    for pixel in range(width * height):
        here, face, signal = now.guides[pixel], now.faces[pixel], fresh[pixel]
        y = pixel // width
        x = pixel - y * width
        frames = ti.select(history > 1, ti.min(carried[pixel], history - 1.0), 0.0)
        frames = ti.select(lamps_changed, ti.min(frames, _HASTY), frames)
        around, before, total = signal, past[pixel], 1.0
        if here[3] > 0 and (frames > 0 or samples < 4):
            for v in range(ti.max(y - 2, 0), ti.min(y + 3, height)):
                for u in range(ti.max(x - 2, 0), ti.min(x + 3, width)):
                    weight = _falloff(_unlikeness(here, face, now.guides[v * width + u]))
                    if frames > 0 and carried[v * width + u] == 0:
                        weight = 0.0
                    around += weight * fresh[v * width + u]
                    before += weight * past[v * width + u]
                    total += weight
        around, before = around * (1 / total), before * (1 / total)
        if frames > 0:
            # Where the neighbourhood has changed by more than its noise explains, the history is stale.
            old, new = luminance(before) + luminance(before, 4), luminance(around) + luminance(around, 4)
            noise = _spread(before, 0) + _spread(before, 4) + _spread(around, 0) + _spread(around, 4)
            if (new - old) ** 2 > 9 * noise / (total * samples) + 0.01 * old * old:
                frames = 0.0
        # A lamp's shadows may move by too little for that test, so its light then starts afresh.
        kept = [ti.select(lamps_changed, 0.0, frames), frames]
        if frames > 0:
            shares = [kept[k] / (kept[k] + 1) for k in ti.static(range(2))]
            signal += (past[pixel] - signal) * ti.Vector([shares[k // 4] for k in ti.static(range(8))])
        now.signal[pixel], now.frames[pixel] = signal, frames + 1
        for lane in ti.static((0, 4)):
            count = (kept[lane // 4] + 1) * ti.max(samples * here[3], 1.0)
            signal[lane + 3] = (
                ti.select(
                    count < 4, ti.max(_spread(around, lane), _spread(signal, lane)), _spread(signal, lane)
                )
                / count
            )
        result[pixel] = signal


@func
def _spread(signal: Wide, first: Static) -> float:
    """The variance of one sample."""
    return ti.max(signal[first + 3] - luminance(signal, first) ** 2, 0.0)


@simd_kernel
def _filter(
    width: int,
    height: int,
    stride: int,
    lamp_tolerance: float,
    tolerance: float,
    now: Layer,
    source: Array,
    target: Array,
) -> None:
    """One level of an a-trous wavelet. Both pixels' variances set the tolerance, so no light is lost."""
    for pixel in range(width * height):
        here, face, centre = now.guides[pixel], now.faces[pixel], source[pixel]
        y = pixel // width
        x = pixel - y * width
        total, weights = centre, [1.0, 1.0]
        levels, tolerances = [luminance(centre), luminance(centre, 4)], [lamp_tolerance, tolerance]
        for line in range(ti.select(here[3] > 0, 4, 0)):
            across, down = ti.select(line < 3, line - 1, 1) * stride, ti.select(line < 3, stride, 0)
            places, apart = [pixel, pixel], [FAR, FAR]
            for side in ti.static(range(2)):
                u, v = x + (1 - 2 * side) * across, y + (1 - 2 * side) * down
                if (u >= 0) & (u < width) & (v >= 0) & (v < height):
                    places[side] = v * width + u
                    apart[side] = _unlikeness(here, face, now.guides[places[side]])
            for side in ti.static(range(2)):
                other, w = source[places[side]], [0.0, 0.0]
                # With a neighbour on the far side too, a slope in the light cancels, so more is allowed.
                balanced = 1 + 4 * _falloff(apart[1 - side])
                for k in ti.static(range(2)):
                    level = luminance(other, 4 * k)
                    own = centre[4 * k + 3] + 1e-30
                    # From afar, a pixel that is already clean would only get a ghost of a far noisier one.
                    clean = (stride > 2) & (own < _CLEAN * levels[k] * levels[k])
                    noise = own + ti.select(clean, ti.min(other[4 * k + 3], 16 * own), other[4 * k + 3])
                    gap = (level - levels[k]) ** 2 / (noise * tolerances[k] * balanced)
                    # The noisier the light, the less a change of shape matters beside it.
                    shape = apart[side] / (1 + 100 * noise / ti.max((level + levels[k]) ** 2, noise))
                    w[k] = ti.select(line & 1, _SIDE, _SIDE**2) * _falloff(gap + shape)
                    weights[k] += w[k]
                total += other * _lanes(w[0], w[1])
        target[pixel] = total * _lanes(1 / weights[0], 1 / weights[1])


@func
def _lanes(a: float, b: float) -> Wide:
    """Weights for both signals; a variance takes the square."""
    return ti.Vector([a, a, a, a * a, b, b, b, b * b])


@kernel
def _compose(film: Film, samples: int, filtered: Array, image: Array) -> None:
    for pixel in range(film.pixels):
        signal = filtered[pixel]
        sharp = (
            film.light[parts.SEEN * film.pixels + pixel] + film.light[parts.FROM_SUN * film.pixels + pixel]
        )
        if film.has_clean_lamps:
            sharp += film.light[parts.FROM_LAMPS * film.pixels + pixel]
            signal[0:3] = vec3(0.0)
        image[pixel] = (sharp + _albedo(film, pixel) * (signal[0:3] + signal[4:7])) / samples
