"""What lies at a point of a triangle: the one place where attributes and textures become a surface."""

from kernels.core import materials as table
from kernels.core.features import EVERYTHING, Features, has
from kernels.core.geometry import BAKED, Geometry, corner_uvs, vertex_colour, world_corners
from kernels.core.materials import Materials, colour_of, flags_of
from kernels.core.textures import NO_TEXTURE, sample_texture, uv_set, uv_step
from kernels.core.vectors import unit_or
from kernels.launch import func
from kernels.runtime import Static, Vec3, Vec4, Wide, ti, vec3

Surface = ti.types.struct(
    origin=vec3,  # just off the surface, where rays start
    face=vec3,  # the triangle's own normal; like `normal`, on the side that is seen
    normal=vec3,
    albedo=vec3,
    specular=vec3,
    emission=vec3,
    roughness=float,
    metallic=float,
    occlusion=float,
    subsurface=float,
    unlit=int,  # true if `emission` is its colour, to be shown as it is
    transmission=float,
    ior=float,  # of the far side, over that of the side that is seen
    solid=int,
    gap=float,  # of `origin`
)

# What all points of a triangle share.
Facet = ti.types.struct(
    instance=int,
    corners=ti.math.ivec4,
    flags=int,
    a=vec3,
    along_u=vec3,
    along_v=vec3,
    front=vec3,
    area=float,  # twice the triangle's
    gap=float,
    inset=float,
)

# A surface that shows a picture, not a sheen, is at most this rough, and reflects or passes at least so much.
SHARP_ROUGHNESS, SHARP_SHARE = 0.105, 0.5


@func
def is_sharp(s: Wide) -> int:
    """Whether it is a mirror or clear glass."""
    share = ti.max(s.metallic, s.transmission, s.specular.max())
    return s.roughness <= SHARP_ROUGHNESS and share > SHARP_SHARE


@func
def far_side(s: Wide) -> Vec3:
    """Where rays start that pass through. The third gap is for the rounding of `origin`."""
    return s.origin - 3 * s.gap * s.face


@func
def turn_normal(geometry: Geometry, instance: int, normal: Vec3) -> Vec3:
    """A mesh's normal in world space, of any length."""
    if instance != BAKED:
        rows = geometry.transforms
        x, y, z = rows[3 * instance].xyz, rows[3 * instance + 1].xyz, rows[3 * instance + 2].xyz
        normal = vec3(y.cross(z).dot(normal), z.cross(x).dot(normal), x.cross(y).dot(normal))
    return normal


@func
def handedness(geometry: Geometry, instance: int) -> float:
    """-1 for an instance seen in a mirror, whose triangles wind the other way in the world."""
    sign = 1.0
    if instance != BAKED:
        rows = geometry.transforms
        if rows[3 * instance].xyz.cross(rows[3 * instance + 1].xyz).dot(rows[3 * instance + 2].xyz) < 0:
            sign = -1.0
    return sign


@func
def clearance(
    geometry: Geometry, instance: int, a: Vec3, b: Vec3, c: Vec3, normal: Vec3
) -> tuple[float, float]:
    """How far from a triangle a ray must start to be rid of it, and how far in any direction.

    Each coordinate rounds by its own size, and the triangle test by the distances to corners and to an
    instance's centre.
    """
    rounding = 2.0**-23 * ti.max(ti.abs(a), ti.abs(b), ti.abs(c))
    reach = ti.max(ti.abs(b - a), ti.abs(c - a))
    if instance != BAKED:
        rows = geometry.transforms
        reach += ti.abs(a - vec3(rows[3 * instance][3], rows[3 * instance + 1][3], rows[3 * instance + 2][3]))
        rounding *= 3
    in_test = 2.0**-20 * ti.max(reach[0], reach[1], reach[2])
    return in_test + rounding.dot(ti.abs(normal)), in_test + rounding[0] + rounding[1] + rounding[2]


@func
def facet_of(geometry: Geometry, materials: Materials, instance: int, corners: Vec4, direction: Vec3) -> Wide:
    """One without area faces a ray of this unit direction."""
    a, b, c = world_corners(geometry, instance, corners)
    along_u, along_v = b - a, c - a
    crossed = along_u.cross(along_v)
    front = unit_or(crossed, -direction)
    area = ti.max(crossed.dot(front), 1e-35)
    front *= handedness(geometry, instance)
    # Rays also start a little inside the edges, or in a room's corner they could start behind the next wall.
    gap, margin = clearance(geometry, instance, a, b, c, front)
    inset = ti.min(4 * margin * ti.sqrt(ti.max(along_u.dot(along_u), along_v.dot(along_v))) / area, 1 / 3)
    return Facet(
        instance, corners, flags_of(materials, corners[3]), a, along_u, along_v, front, area, gap, inset
    )


@func
def surface_at(
    geometry: Geometry,
    materials: Materials,
    instance: int,
    corners: Vec4,
    u: float,
    v: float,
    direction: Vec3,
    width: float,
) -> Wide:
    """The surface as a ray of this unit direction meets it. Textures are filtered over the ray's width."""
    facet = facet_of(geometry, materials, instance, corners, direction)
    return surface_on(geometry, materials, EVERYTHING, facet, u, v, direction, width)


@func
def surface_on(
    geometry: Geometry,
    materials: Materials,
    features: Static,
    facet: Static,
    u: float,
    v: float,
    direction: Vec3,
    width: float,
) -> Wide:
    """As `surface_at`, for a scene that uses no other features than these."""
    corners, flags, front, gap, inset = facet.corners, facet.flags, facet.front, facet.gap, facet.inset
    material, along_u, along_v = corners[3], facet.along_u, facet.along_v
    values, row = materials.values, material * table.VALUES
    facing = -front.dot(direction)
    side = ti.select(facing < 0, -1.0, 1.0)
    weight_a, weight_u, weight_v = ti.max(1 - u - v, inset), ti.max(u, inset), ti.max(v, inset)
    inside = (weight_u * along_u + weight_v * along_v) / (weight_a + weight_u + weight_v)
    s = Surface(
        origin=facet.a + (inside + gap * side * front),
        face=side * front,
        normal=front,
        albedo=colour_of(materials, material, table.DIFFUSE),
        specular=colour_of(materials, material, table.SPECULAR),
        emission=colour_of(materials, material, table.EMISSION),
        roughness=values[row + table.ROUGHNESS],
        metallic=values[row + table.METALLIC],
        occlusion=1.0,
        subsurface=values[row + table.SUBSURFACE],
        gap=gap,
    )
    if ti.static(has(features, Features.COLOURS)):
        s.albedo *= vertex_colour(geometry, corners, u, v).xyz
    if flags & _flag(features, Features.GLASS, table.GLASS):
        s.transmission, s.ior = values[row + table.TRANSMISSION], values[row + table.IOR]
        s.solid = (flags & table.SOLID) != 0
        if s.solid and side < 0:
            s.ior = 1 / s.ior
    if (flags & table.ONE_SIDED) and side < 0:
        s.emission = vec3(0.0)
    if geometry.has_normals & _flag(features, Features.NORMALS, 1):
        normals = geometry.normals
        mixed = (1 - u - v) * normals[corners[0]] + u * normals[corners[1]] + v * normals[corners[2]]
        s.normal = unit_or(turn_normal(geometry, facet.instance, mixed), front)
        s.normal *= ti.select(s.normal.dot(front) < 0, -1.0, 1.0)

    if ti.static(has(features, Features.TEXTURES)):
        if flags & table.TEXTURED:
            _apply_textures(geometry, materials, features, facet, u, v, facing, width, s)
    if flags & _flag(features, Features.UNLIT, table.UNLIT):
        s.unlit, s.emission, s.albedo = 1, s.albedo, vec3(0.0)
    s.normal *= side
    return s


def _flag(features: Features, one: Features, flag: int) -> int:
    """Or 0, so that the compiler drops what depends on it."""
    return flag if one in features else 0


@func
def _apply_textures(
    geometry: Geometry,
    materials: Materials,
    features: Static,
    facet: Static,
    u: float,
    v: float,
    facing: float,
    width: float,
    s: Static,
) -> None:
    corners, material, along_u, along_v = facet.corners, facet.corners[3], facet.along_u, facet.along_v
    values, row = materials.values, material * table.VALUES
    spread = width * width / facet.area / ti.max(ti.abs(facing), 0.01)
    for slot in range(table.OPACITY_MAP):
        texture = materials.slots[material * table.SLOTS + slot]
        if texture != NO_TEXTURE:
            uv, uv_b, uv_c = corner_uvs(geometry, corners, uv_set(materials.textures, texture))
            uv_u, uv_v = uv_b - uv, uv_c - uv
            footprint = spread * ti.abs(uv_u[0] * uv_v[1] - uv_u[1] * uv_v[0])
            texel = sample_texture(materials.textures, texture, uv + (u * uv_u + v * uv_v), footprint)
            if slot == table.DIFFUSE_MAP:
                s.albedo *= texel.xyz
            elif slot == table.EMISSION_MAP:
                s.emission *= texel.xyz
            elif slot == table.METAL_ROUGH_MAP:
                s.roughness *= texel[1]
                s.metallic *= texel[2]
            elif slot == table.OCCLUSION_MAP:
                s.occlusion += values[row + table.OCCLUSION_STRENGTH] * (texel[0] - 1)
            elif slot == table.TRANSMISSION_MAP:
                s.transmission *= texel[0]
            elif ti.static(has(features, Features.NORMAL_MAPS)):
                first, second = (
                    uv_step(materials.textures, texture, uv_u),
                    uv_step(materials.textures, texture, uv_v),
                )
                turn = ti.math.sign(first[0] * second[1] - first[1] * second[0])
                right = turn * (second[1] * along_u - first[1] * along_v)
                top = turn * (second[0] * along_u - first[0] * along_v)  # v runs down the image
                s.normal = _bend(s.normal, right, top, texel.xyz, values[row + table.NORMAL_SCALE])


@func
def _bend(normal: Vec3, right: Vec3, top: Vec3, texel: Vec3, strength: float) -> Vec3:
    """Apply a normal map whose image has its right and its top in these directions."""
    right = unit_or(right - normal * normal.dot(right), vec3(0.0))
    up = normal.cross(right)
    up *= ti.select(up.dot(top) < 0, -1.0, 1.0)
    bent = 2 * texel - 1
    return unit_or(strength * (bent[0] * right + bent[1] * up) + ti.max(bent[2], 1e-3) * normal, normal)
