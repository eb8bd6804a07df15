"""The one BRDF: Lambert under a GGX highlight, in a frame whose z is the normal.

GGX has height-correlated Smith shadowing and Schlick's Fresnel. What it loses to single scattering is put
back (Turquin, "Practical multiple scattering compensation for microfacet models"), and the diffuse part
gets what the highlight leaves, so a white surface reflects all light. That makes it not quite reciprocal.
This is the opaque part of a surface; `glass` is the rest.
"""

from functools import cache

from kernels.arrays import Array
from kernels.core.vectors import PI, luminance, on_circle
from kernels.launch import func, kernel
from kernels.runtime import Vec2, Vec3, Wide, ti, vec2, vec3

Brdf = ti.types.struct(
    view=vec3,
    diffuse=vec3,
    facing=vec3,  # the highlight's reflectance facing on, and at a graze
    grazing=vec3,
    albedo=vec3,  # of both parts, for this view
    alpha=float,
    glossy_share=float,  # of samples
)

_STEPS = 64  # of the table, in the root of the view's cosine and in roughness; 32 is 1% out at a graze
_LEAST_COSINE, _LEAST_ALPHA = 1e-3, 1e-3


@func
def above_horizon(view: Vec3) -> Vec3:
    """A view from below a bent normal's horizon is taken to graze it."""
    return vec3(view[0], view[1], ti.max(view[2], _LEAST_COSINE)).normalized()


@func
def make_brdf(table: Array, surface: Wide, view: Vec3) -> Wide:
    """`view` points at the viewer."""
    opaque = 1 - surface.transmission
    brdf = Brdf(diffuse=opaque * surface.albedo, albedo=opaque * surface.albedo)
    strongest = ti.max(surface.specular[0], surface.specular[1], surface.specular[2])
    if strongest + surface.metallic > 0:
        brdf.view = above_horizon(view)
        brdf.alpha = ti.max(surface.roughness * surface.roughness, _LEAST_ALPHA)
        parts = ggx_albedo(table, brdf.view[2], surface.roughness)
        lost = 1 / (parts[0] + parts[1]) - 1
        coat_gain, metal_gain = 1 + surface.specular * lost, 1 + surface.albedo * lost
        coat_grazing = ti.min(50 * strongest, 1.0)  # so that the highlight fades out with its colour
        coat = (surface.specular * parts[0] + coat_grazing * parts[1]) * coat_gain
        plain, metal = 1 - surface.metallic, surface.metallic
        brdf.diffuse *= plain * ti.max(1 - ti.max(coat[0], coat[1], coat[2]), 0.0)
        plain *= opaque
        brdf.facing = plain * surface.specular * coat_gain + metal * surface.albedo * metal_gain
        brdf.grazing = plain * coat_grazing * coat_gain + metal * metal_gain
        glossy = brdf.facing * parts[0] + brdf.grazing * parts[1]
        brdf.albedo = brdf.diffuse + glossy
        total = brdf.albedo
        brdf.glossy_share = ti.min(luminance(glossy) / ti.max(luminance(total), 1e-12), 1.0)
    return brdf


@func
def ggx_albedo(table: Array, cosine: float, roughness: float) -> Vec2:
    x, y = ti.sqrt(cosine) * (_STEPS - 1), roughness * (_STEPS - 1)
    column, row = ti.min(int(x), _STEPS - 2), ti.min(int(y), _STEPS - 2)
    at, right, down = row * _STEPS + column, x - column, y - row
    upper = table[at] + right * (table[at + 1] - table[at])
    return upper + down * (table[at + _STEPS] + right * (table[at + _STEPS + 1] - table[at + _STEPS]) - upper)


@func
def ggx(view: Vec3, light: Vec3, half: Vec3, alpha: float) -> Vec3:
    """The density of `_sample_ggx`, the weight of such a sample before Fresnel, and Schlick's share."""
    square = alpha * alpha
    spread = half[0] * half[0] + half[1] * half[1] + square * half[2] * half[2]
    view_root = ti.sqrt(square + (1 - square) * view[2] * view[2])
    light_root = ti.sqrt(square + (1 - square) * light[2] * light[2])
    density = square / (2 * PI * spread * spread * (view[2] + view_root))
    weight = light[2] * (view[2] + view_root) / (light[2] * view_root + view[2] * light_root)
    slant = ti.max(1 - half.dot(view), 0.0)
    return vec3(density, weight, slant * slant * slant * slant * slant)


@func
def visible_normal(view: Vec3, alpha: float, circle: Vec2, u: float) -> Vec3:
    """After Dupuy and Benyoub, https://arxiv.org/abs/2306.05044."""
    stretched = vec3(alpha * view[0], alpha * view[1], view[2]).normalized()
    z = (1 - u) * (1 + stretched[2]) - stretched[2]
    half = vec3(ti.sqrt(ti.max(1 - z * z, 0.0)) * circle, z) + stretched
    return vec3(alpha * half[0], alpha * half[1], ti.max(half[2], 1e-9)).normalized()


@func
def _sample_ggx(view: Vec3, alpha: float, circle: Vec2, u: float) -> Vec3:
    half = visible_normal(view, alpha, circle, u)
    return 2 * half.dot(view) * half - view


@func
def evaluate(brdf: Wide, light: Vec3) -> tuple[Vec3, float]:
    """The BRDF times the cosine, and the density with which `sample` gives this direction."""
    value, density = vec3(0.0), 0.0
    if light[2] > 0:
        value, density = brdf.diffuse * (light[2] / PI), (1 - brdf.glossy_share) * (light[2] / PI)
        if brdf.glossy_share > 0:
            lobe = ggx(brdf.view, light, (brdf.view + light).normalized(), brdf.alpha)
            value += lobe[0] * lobe[1] * (brdf.facing + lobe[2] * (brdf.grazing - brdf.facing))
            density += brdf.glossy_share * lobe[0]
    return value, density


@func
def sample(brdf: Wide, random: Vec2) -> Vec3:
    """A direction, which may lie below the horizon."""
    circle, light = on_circle(random[1]), vec3(0.0)
    if random[0] < brdf.glossy_share:
        light = _sample_ggx(brdf.view, brdf.alpha, circle, random[0] / brdf.glossy_share)
    else:
        u = ti.min((random[0] - brdf.glossy_share) / (1 - brdf.glossy_share), 1 - 1e-7)
        light = vec3(ti.sqrt(u) * circle, ti.sqrt(1 - u))
    return light


@cache
def albedo_table() -> Array:
    """GGX's albedo, as the parts that the facing and the grazing reflectance multiply."""
    table = Array(_STEPS * _STEPS, width=2)
    _integrate(table, 610)
    return table


@kernel
def _integrate(table: Array, samples: int) -> None:
    for cell in range(_STEPS * _STEPS):
        root, roughness = (cell % _STEPS) / (_STEPS - 1), (cell // _STEPS) / (_STEPS - 1)
        cosine, alpha = ti.max(root * root, _LEAST_COSINE), ti.max(roughness * roughness, _LEAST_ALPHA)
        view, total = vec3(ti.sqrt(ti.max(1 - cosine * cosine, 0.0)), 0.0, cosine), vec2(0.0)
        for i in range(samples):  # a Fibonacci lattice
            turn = i * 0.618034
            light = _sample_ggx(view, alpha, on_circle(turn - ti.floor(turn)), (i + 0.5) / samples)
            if light[2] > 0:
                lobe = ggx(view, light, (view + light).normalized(), alpha)
                total += lobe[1] * vec2(1 - lobe[2], lobe[2])
        table[cell] = total / samples
