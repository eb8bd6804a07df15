"""The sources of light, and how each is sampled."""

from dataclasses import dataclass

from kernels.arrays import Array
from kernels.core import materials as table
from kernels.core.geometry import Geometry, world_corners
from kernels.core.lanes import last_not_above
from kernels.core.materials import Materials, colour_of, finest_texel, flags_of, is_solid
from kernels.core.random import mix, unit
from kernels.core.surface import clearance, handedness
from kernels.core.textures import NO_TEXTURE
from kernels.core.vectors import PI, on_circle, unit_or
from kernels.launch import func
from kernels.lighting.lamps import Lamps, facing, pick_lamp
from kernels.runtime import FAR, Vec2, Vec3, Wide, Word, ti, vec2, vec3

# The ways to reach light from a surface. ESCAPE is the BRDF's own ray, when it can only meet the sky.
SUN, EMITTER, SKY_MAP, LAMP, ESCAPE = range(5)

LightSample = ti.types.struct(
    direction=vec3,
    distance=float,  # of the shadow ray
    light=vec3,  # radiance over density
    density=float,  # over solid angle; 0 for a light that no ray can hit
    instance=int,  # of an emitter, with its shape and the cosine there
    shape=int,
    slant=float,
    sealed=int,  # true if this is the inside of a closed emitter, from outside
)


@dataclass
class Emitters:
    """Emissive triangles. A cluster of them is picked as a lamp is, and then one of those by power."""

    count: int
    triangles: Array  # the instance or BAKED, the triangle, the instance, and its shape
    cumulative: Array  # the chance of those before each, and then 1
    # For each material, over area: the density if all were picked by power, and the one that samples are
    # weighed by. Any will do for that, so long as rays that hit an emitter are weighed by the same.
    densities: Array
    # For each triangle of a closed surface: its box's low corner, 1 if its front is outside or else -1,
    # and the high corner. Zeros for the others.
    shells: Array
    clusters: Lamps
    runs: Array  # for each cluster, where its triangles begin and end


@dataclass
class Sky:
    """A gradient, or an equirectangular map if that has a width. The map's centre looks along -Z."""

    zenith: Vec3
    horizon: Vec3
    ground: Vec3
    width: int
    height: int
    radiance: Array
    cumulative: Array


@dataclass
class Lights:
    sun: Vec3  # towards it
    sun_irradiance: float
    sky: Sky
    emitters: Emitters
    emission: float  # what all emission is multiplied by
    lamps: Lamps
    # GI rays, unlike shadow rays, may stop short. One that meets nothing finds the sky, or `miss`.
    ray_length: float = FAR
    miss_is_sky: int = True
    miss: Vec3 = (0.0, 0.0, 0.0)


@func
def _pick(cumulative: Array, first: int, end: int, u: float, noise: Word) -> tuple[int, float]:
    """An index, and a fresh uniform number. Noise fills in the low bits, which millions of choices need."""
    fine = ti.f64(u) + ti.f64(unit(noise)) * 2.0**-24
    fine = cumulative[first] + fine * (cumulative[end] - cumulative[first])
    index = last_not_above(cumulative, end - first, fine, first)
    return index, ti.min(
        ti.f32((fine - cumulative[index]) / (cumulative[index + 1] - cumulative[index])), 1.0
    )


@func
def sky_radiance(sky: Sky, direction: Vec3) -> tuple[Vec3, float]:
    """The radiance, and the density with which SKY_MAP samples this direction."""
    radiance, density = vec3(0.0), 0.0
    if sky.width:
        x = (0.5 + ti.atan2(direction[0], -direction[2]) / (2 * PI)) * sky.width
        sine = ti.sqrt(direction[0] * direction[0] + direction[2] * direction[2])
        y = ti.atan2(sine, direction[1]) / PI * sky.height
        cell = ti.min(int(y), sky.height - 1) * sky.width + ti.min(int(x), sky.width - 1)
        chance = ti.f32(sky.cumulative[cell + 1] - sky.cumulative[cell])
        density = chance * sky.width * sky.height / (2 * PI * PI * ti.max(sine, 1e-6))
        for corner in range(4):
            column, row = int(x + 0.5) - (corner & 1), int(y + 0.5) - (corner >> 1)
            weight = (1 - ti.abs(x - column - 0.5)) * (1 - ti.abs(y - row - 0.5))
            radiance += (
                weight * sky.radiance[ti.min(ti.max(row, 0), sky.height - 1) * sky.width + column % sky.width]
            )
    else:
        haze = ti.max(1 - ti.abs(direction[1]) * ti.select(direction[1] < 0, 4.0, 1.0), 0.0)
        pole = ti.select(direction[1] < 0, sky.ground, sky.zenith)
        radiance = pole + (sky.horizon - pole) * (haze * haze * haze * haze)
    return radiance, density


@func
def missed_radiance(lights: Lights, direction: Vec3, from_camera: int) -> tuple[Vec3, float]:
    """As `sky_radiance`, for a ray that met nothing."""
    radiance, density = lights.miss, 0.0
    if lights.miss_is_sky or from_camera:
        radiance, density = sky_radiance(lights.sky, direction)
    return radiance, density


@func
def sky_map_direction(sky: Sky, random: Vec2, noise: Word) -> Vec3:
    cell, across = _pick(sky.cumulative, 0, sky.width * sky.height, random[0], noise)
    around = on_circle((cell % sky.width + across) / sky.width)
    down = on_circle(0.5 + 0.5 * (cell // sky.width + random[1]) / sky.height)
    return vec3(down[1] * around[1], down[0], -down[1] * around[0])


@func
def resample_emitters(
    geometry: Geometry,
    materials: Materials,
    emitters: Emitters,
    candidates: int,
    origin: Vec3,
    face: Vec3,
    random: Vec2,
    noise: Word,
) -> Wide:
    """Stream candidates from nearby clusters through a reservoir, by the light that they would give.

    This is the first step of Bitterli et al.'s ReSTIR, and has no bias. `face` is as for `sample_lamp`.
    """
    kept, kept_weight, total = LightSample(direction=vec3(0.0, 1.0, 0.0)), 1.0, 0.0
    for turn in range(candidates):
        cluster, chance, u = 0, 1.0, ti.min((turn + random[0]) / candidates, 1 - 1e-7)
        if emitters.clusters.count > 1:
            cluster, chance, u = pick_lamp(emitters.clusters, origin, face, u)
        first, end = emitters.runs[cluster]
        found = sample_emitter(
            geometry, materials, emitters, origin, vec2(u, random[1]), noise, first, emitters.count - end
        )
        found.light *= ti.f32(emitters.cumulative[end] - emitters.cumulative[first]) / ti.max(chance, 1e-20)
        weight = found.light.sum() * facing(face.dot(found.direction)) * ti.select(found.sealed, 0.02, 1.0)
        total += weight
        if unit(mix(noise, turn)) * total < weight:
            kept, kept_weight = found, weight
    kept.light *= total / (candidates * kept_weight)
    return kept


@func
def sample_emitter(
    geometry: Geometry,
    materials: Materials,
    emitters: Emitters,
    origin: Vec3,
    random: Vec2,
    noise: Word,
    before: int = 0,
    after: int = 0,
) -> Wide:
    """By power, but for so many triangles at either end. Its light is as if all had been in the draw."""
    index, again = _pick(emitters.cumulative, before, emitters.count - after, random[0], noise)
    row = emitters.triangles[index]
    instance, triangle = row[0], row[1]
    corners = geometry.triangles[triangle]
    material, root = corners[3], ti.sqrt(again)
    u, v = root * random[1], root * (1 - random[1])
    a, b, c = world_corners(geometry, instance, corners)
    front = unit_or((b - a).cross(c - a), vec3(0.0)) * handedness(geometry, instance)
    reach = (a - origin) + u * (b - a) + v * (c - a)
    height, flags = -front.dot(reach), flags_of(materials, material)
    gap = 2 * clearance(geometry, instance, a, b, c, front)[0] + 2.0**-20 * ti.abs(reach).max()
    result = LightSample(direction=vec3(0.0, 1.0, 0.0))
    shines = ti.select(flags & table.ONE_SIDED, height, ti.abs(height)) > gap
    if shines and (flags & table.MASKED):
        shines = is_solid(geometry, materials, triangle, u, v, int(noise) + 1) != 0
    if shines:
        radiance = colour_of(materials, material, table.EMISSION)
        texture = materials.slots[material * table.SLOTS + table.EMISSION_MAP]
        if texture != NO_TEXTURE:
            radiance *= finest_texel(geometry, materials, corners, texture, u, v).xyz
        distance = reach.norm()
        density = emitter_density(emitters, material, distance, ti.abs(height) / distance)
        result = LightSample(
            reach / distance,
            distance * (1 - gap / ti.abs(height)),
            radiance
            / _over_solid_angle(emitters.densities[material][0], distance, ti.abs(height) / distance),
            density,
            row[2],
            row[3],
            ti.abs(height) / distance,
        )
        shell = emitters.shells[index]
        outside = (origin < shell[0:3]).any() or (origin > shell[4:7]).any()
        result.sealed = outside and shell[3] * height < 0
    return result


@func
def emitter_density(emitters: Emitters, material: int, distance: float, cosine: float) -> float:
    """That samples are weighed by."""
    return _over_solid_angle(emitters.densities[material][1], distance, cosine)


@func
def _over_solid_angle(density: float, distance: float, cosine: float) -> float:
    return ti.min(density * distance * distance / ti.max(cosine, 1e-9), FAR)


@func
def shown_emission(lights: Lights, surface: Wide) -> Vec3:
    return surface.emission * ti.select(surface.unlit, 1.0, lights.emission)


@func
def mis_weight(density: float, other: float) -> float:
    """The power heuristic, for a sample drawn with `density`."""
    ratio = ti.min(other / ti.max(density, 1e-30), 1e15)
    return 1 / (1 + ratio * ratio)
