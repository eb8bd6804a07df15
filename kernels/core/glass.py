"""The BRDF's glass part, in a frame whose z is the normal on the viewer's side.

A solid is a rough dielectric (Walter et al., "Microfacet Models for Refraction through Rough Surfaces").
A thin sheet has two faces and no depth: what it passes is its highlight, mirrored to the far side.
"""

from kernels.arrays import Array
from kernels.core.brdf import above_horizon, ggx, ggx_albedo, visible_normal
from kernels.core.vectors import on_circle, unit_or
from kernels.launch import func
from kernels.runtime import Vec2, Vec3, Wide, ti, vec3

FROSTED = 1 / 3  # the roughness above which glass stops shadow rays, and leaves its own on both sides
_LEAST_ALPHA = 1e-4  # less than a mirror's, which would blur the view from a window

Glass = ti.types.struct(
    view=vec3,
    tint=vec3,
    gain=float,  # its share of the surface, and for a sheet what GGX loses to single scattering
    alpha=float,
    ior=float,
    solid=int,
    least_reflected=float,  # share of samples
)


def glass_share(surface: Wide) -> float:
    return surface.transmission * (1 - surface.metallic)


@func
def make_glass(table: Array, surface: Wide, view: Vec3, least_reflected: float) -> Wide:
    view, gain = above_horizon(view), glass_share(surface)
    if not surface.solid:
        gain /= ggx_albedo(table, view[2], surface.roughness).sum()
    alpha = ti.max(surface.roughness * surface.roughness, _LEAST_ALPHA)
    return Glass(view, surface.albedo, gain, alpha, surface.ior, surface.solid, least_reflected)


@func
def reflectance(cosine: float, ior: float, solid: int) -> tuple[float, float]:
    """Fresnel's, with all that goes to and fro in a sheet; and the cosine of the refracted ray, if any."""
    cosine = ti.min(ti.max(cosine, 1e-6), 1.0)
    beyond = ti.sqrt(ti.max(1 - (1 - cosine * cosine) / (ior * ior), 0.0))
    across = (cosine - ior * beyond) / (cosine + ior * beyond)
    along = (ior * cosine - beyond) / (ior * cosine + beyond)
    one_face = ti.select(beyond > 0, 0.5 * (across * across + along * along), 1.0)
    return ti.select(solid, one_face, 2 * one_face / (1 + one_face)), beyond


@func
def refract(view: Vec3, normal: Vec3, ior: float, beyond: float) -> Vec3:
    return (normal * normal.dot(view) - view) / ior - beyond * normal


@func
def transmittance(surface: Wide, direction: Vec3) -> Vec3:
    """For light that goes straight on. A solid's face is taken as met from the air, whichever the way."""
    ior = ti.max(surface.ior, 1 / surface.ior)
    reflected, _ = reflectance(-direction.dot(surface.normal), ior, surface.solid)
    return glass_share(surface) * (1 - reflected) * surface.albedo


@func
def evaluate(glass: Wide, light: Vec3) -> tuple[Vec3, float]:
    """The BSDF times the cosine, and the density with which `sample` gives this direction."""
    view, through, mirrored = glass.view, light[2] < 0, vec3(light[0], light[1], ti.abs(light[2]))
    refracts = through and glass.solid != 0
    half = unit_or(view + ti.select(refracts, glass.ior * light, mirrored), vec3(0.0, 0.0, 1.0))
    half *= ti.select(half[2] < 0, -1.0, 1.0)
    lobe, near, far = ggx(view, mirrored, half, glass.alpha), view.dot(half), -light.dot(half)
    density, gain = lobe[0], lobe[1] * glass.gain
    if refracts:
        spread = ti.max((near - glass.ior * far) ** 2, 1e-12)
        density *= 4 * ti.max(near, 0.0) * ti.max(far, 0.0) * glass.ior * glass.ior / spread
        gain /= glass.ior * glass.ior  # radiance is denser where the index is higher
    reflected, _ = reflectance(ti.select(glass.solid, near, view[2]), glass.ior, glass.solid)
    chance = ti.max(reflected, glass.least_reflected)
    value = density * gain * ti.select(through, glass.tint * (1 - reflected), vec3(reflected))
    return value, density * ti.select(through, 1 - chance, chance)


@func
def sample(glass: Wide, random: Vec2, u: float) -> tuple[Vec3, int, float]:
    """A direction, which may lie on the wrong side; whether it is to pass through; and the chance of that."""
    view = glass.view
    half = visible_normal(view, glass.alpha, on_circle(random[1]), random[0])
    reflected, beyond = reflectance(ti.select(glass.solid, view.dot(half), view[2]), glass.ior, glass.solid)
    chance, light = ti.max(reflected, glass.least_reflected), 2 * half.dot(view) * half - view
    through = ti.select(u >= chance, 1, 0)
    if through:
        light[2] = -light[2]
        if glass.solid:
            light = refract(view, half, glass.ior, beyond)
    return light, through, 1 - chance
