"""What the denoiser is guided by: the visible surface, or what is seen in a mirror or through clear glass.

Paths choose between reflection and refraction by chance. Guides must have no noise, so a ray of their own
always takes the stronger way.
"""

from kernels.arrays import Array
from kernels.bvh.rays import MISS
from kernels.core.glass import glass_share, reflectance, refract
from kernels.core.lanes import as_float, as_int
from kernels.core.surface import Surface, far_side, is_sharp, surface_at
from kernels.core.vectors import luminance
from kernels.core.view import View, pixel_direction
from kernels.launch import func, long_kernel
from kernels.lighting import film as parts
from kernels.lighting.batch import MAX_PASSES, Paths, Stage, Step, path_seed, pixel_and_key
from kernels.lighting.film import Film
from kernels.lighting.lights import missed_radiance, shown_emission
from kernels.lighting.stand_ins import leave_ray, other_level
from kernels.raster.gbuffer import GBuffer, read_surface
from kernels.raster.packing import unpack_mask
from kernels.runtime import Vec3, Wide, ti, vec3, vec4


@func
def note_guides(paths: Paths, step: Step, film: Film, view: View, i: int, s: Wide, albedo: Vec3) -> None:
    pixel = step.first_pixel + i
    paths.albedos[i] = luminance(albedo)
    film.cover[pixel] = film.cover[pixel] + 1
    guides = (albedo, s.normal, s.face, s.origin - view.projection.eye)
    for guide in ti.static(range(parts.GUIDES)):
        film.guides[guide * film.pixels + pixel] = film.guides[guide * film.pixels + pixel] + guides[guide]


@func
def _stronger_way(s: Wide, arriving: Vec3) -> tuple[Vec3, Vec3]:
    """The direction, and its tint."""
    cosine = -arriving.dot(s.normal)
    to, tint = arriving + 2 * cosine * s.normal, s.specular + s.metallic * (s.albedo - s.specular)
    if glass_share(s) > 0.5:
        reflected, beyond = reflectance(cosine, s.ior, s.solid)
        tint = vec3(1.0)
        if (1 - reflected) * s.albedo.max() > reflected:
            to, tint = ti.select(s.solid, refract(-arriving, s.normal, s.ior, beyond), arriving), s.albedo
    return to, tint


@long_kernel
def follow_view(
    stage: Stage, view: View, gbuffer: GBuffer, paths: Paths, step: Step, film: Film, live: Array
) -> None:
    """Note the guides of the sharp pixels whose rays have come to something else, and send the rest on."""
    live[0] = 0
    for i in range(step.count):
        pixel, key = pixel_and_key(paths, step, i)
        seed, skip, s = path_seed(key, step), ti.Vector([0, 0, 0, 0]), Surface()
        arriving, tint, followed = pixel_direction(view, pixel).normalized(), vec3(1.0), 0
        if step.depth == 0:
            if unpack_mask(gbuffer.words[pixel]):
                s = read_surface(gbuffer, pixel)
                followed = is_sharp(s)
                paths.widths[i] = (s.origin - view.projection.eye).norm() * view.footprint
                if paths.rays.has_skips:
                    skip = other_level(stage, gbuffer.sources[pixel], seed)
        elif paths.rays.origins[i][3] > 0:
            arriving, tint, hit = paths.rays.directions[i].xyz, paths.weights[i].xyz, paths.hits.places[i]
            followed = 1
            if as_int(hit[3]) == MISS:  # the sky, as if it were painted on the last surface
                s = Surface(origin=paths.rays.origins[i].xyz, face=-arriving, normal=-arriving, unlit=True)
                s.emission, _ = missed_radiance(stage.lights, arriving, False)
            else:
                corners, width = (
                    stage.geometry.triangles[as_int(hit[3])],
                    paths.widths[i] + hit[0] * view.footprint,
                )
                instance, paths.widths[i] = paths.hits.instances[i], width
                s = surface_at(
                    stage.geometry, stage.materials, instance, corners, hit[1], hit[2], arriving, width
                )
        paths.rays.origins[i] = vec4(0.0)
        if followed:
            if is_sharp(s) and step.depth < MAX_PASSES:
                to, more_tint = _stronger_way(s, arriving)
                rise = to.dot(s.face)
                start = vec4(ti.select(rise > 0, s.origin, far_side(s)), stage.lights.ray_length)
                leave_ray(paths.rays, i, start, vec4(to, as_float(seed)), skip, ti.abs(rise))
                paths.weights[i], live[0] = vec4(tint * more_tint, 0.0), 1
            else:
                colour = s.albedo + s.specular + shown_emission(stage.lights, s)
                note_guides(paths, step, film, view, i, s, tint * colour)
