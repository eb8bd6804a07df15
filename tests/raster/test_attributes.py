"""What the GBuffer holds, against closed forms: interpolation, normal maps and motion."""

import numpy as np
import pytest

from sandbox import Camera, Material, Mesh, Renderer, Scene, Texture
from tests.oracles import affine, apply, loose_mesh, placed, random_transform, unit
from tests.raster.drawing import SQUARE, SQUARE_UVS, card, gbuffer, sight_lines, to_pixels

SIZE = (64, 48)
sharing = pytest.mark.parametrize("shared", [False, True], ids=["baked", "instanced"])
kinds = pytest.mark.parametrize("kind", ["shifted", "turned", "mirrored", "stretched", "sheared"])
sides = pytest.mark.parametrize("side", [1, -1], ids=["front", "back"])


def slanted_view(mesh, kind, shared, side=1):
    """A mesh at z = 0 seen steeply: its GBuffer, where in the mesh each pixel is, and its transform."""
    transform = random_transform(np.random.default_rng(0), kind)
    eye = np.array([0.3, -1.2, 0.4 * side])
    camera = Camera(apply(transform, eye), apply(transform, np.array([0, -0.4, 0])), 70, up=(0.2, 1, 0.1))
    lines = sight_lines(camera, SIZE) @ np.linalg.inv(transform[:3, :3]).T
    depth = -eye[2] / lines[..., 2]
    points = eye + depth[..., None] * lines
    inside = (depth > 0) & (np.abs(points).max(axis=-1) < 0.95)
    assert inside.mean() > 0.1
    seen = gbuffer(placed(mesh, transform, shared), camera, SIZE)
    np.testing.assert_allclose(seen.depth[inside], depth[inside], rtol=1e-4)
    return {name: image[inside] for name, image in vars(seen).items()}, points[inside], transform[:3, :3]


@sharing
@kinds
def test_vertex_colours_are_perspective_correct(shared, kind):
    def colour(points):
        return 0.5 + points @ [(0.5, 0, 0.2), (0, 0.5, -0.3), (0, 0, 0)]

    seen, points, _ = slanted_view(card(colours=colour(SQUARE), diffuse=(1, 0.5, 1)), kind, shared)
    np.testing.assert_allclose(seen["albedo"], colour(points) * (1, 0.5, 1), atol=1.1e-3)


@sharing
@kinds
def test_uvs_are_perspective_correct(shared, kind):
    """Between two texels' centres a texture is a ramp, and so few texels are never minified."""
    ramps = Texture(np.array([[(0, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 255, 255)]], np.uint8))
    mesh = card(uvs=0.25 + SQUARE_UVS / 2, metallic=1, metal_rough_texture=ramps)
    seen, points, _ = slanted_view(mesh, kind, shared)
    np.testing.assert_allclose(seen["roughness"], (1 + points[:, 0]) / 2, atol=0.55 / 1023)
    np.testing.assert_allclose(seen["metallic"], (1 - points[:, 1]) / 2, atol=0.55 / 255)


@sharing
@kinds
@sides
def test_vertex_normals_are_perspective_correct_and_turn_with_the_instance(shared, kind, side):
    def normal(points):  # equally long at the four corners, so linear over the square
        return points * (0.2, 0.1, 0) + (0, 0, 1)

    seen, points, linear = slanted_view(card(normals=normal(SQUARE)), kind, shared, side)
    np.testing.assert_allclose(seen["normal"], side * unit(normal(points) @ np.linalg.inv(linear)), atol=1e-4)


@sharing
@kinds
@sides
@pytest.mark.parametrize("normals", [None, np.zeros((4, 3))], ids=["none", "zero"])
def test_without_normals_a_surface_is_flat_and_faces_the_eye(shared, kind, side, normals):
    seen, _, linear = slanted_view(card(normals=normals), kind, shared, side)
    assert np.abs(seen["normal"] - side * unit(np.linalg.inv(linear)[2])).max() < 1e-4


def test_meshes_with_and_without_attributes_share_a_scene():
    fancy = card(colours=[(1, 0, 0)] * 4, normals=[(0.6, 0, 0.8)] * 4)
    bare = loose_mesh([(0, -9, 0.1), (9, 0, 0.1), (0, 9, 0.1)], Material(diffuse=1))
    for meshes in ([fancy, bare], [bare, fancy]):
        seen = gbuffer(Scene(meshes))
        np.testing.assert_allclose(seen.albedo[9, (0, -1)], [(1, 0, 0), (1, 1, 1)], atol=1e-6)
        np.testing.assert_allclose(seen.normal[9, (0, -1)], [(0.6, 0, 0.8), (0, 0, 1)], atol=1e-4)


LEANING = np.array([[(190, 160, 230)]], np.uint8)  # to the image's right, and less to its top
UV_LAYOUTS = {  # the matrix applied to the UVs, and where the image's right and top then lie on the card
    "upright": ((1, 0, 0, 0, 1, 0), (1, 0, 0), (0, 1, 0)),
    "mirrored across": ((-1, 0, 1, 0, 1, 0), (-1, 0, 0), (0, 1, 0)),
    "mirrored down": ((1, 0, 0, 0, -1, 1), (1, 0, 0), (0, -1, 0)),
    "turned": ((0, 1, 0, -1, 0, 1), (0, -1, 0), (1, 0, 0)),
    "stretched": ((5, 0, 0, 0, 0.5, 0), (1, 0, 0), (0, 1, 0)),
}


@sharing
@sides
@pytest.mark.parametrize("kind", ["turned", "mirrored"])
@pytest.mark.parametrize("layout", UV_LAYOUTS)
@pytest.mark.parametrize("by_transform", [False, True], ids=["in the uvs", "in the uv transform"])
def test_a_normal_map_leans_towards_the_images_right_and_top(shared, side, kind, layout, by_transform):
    matrix, right, top = UV_LAYOUTS[layout]
    if by_transform:
        mesh = card(normal_texture=Texture(LEANING, uv_transform=matrix))
    else:
        uvs = np.column_stack([SQUARE_UVS, np.ones(4)]) @ np.reshape(matrix, (2, 3)).T
        mesh = card(uvs=uvs, normal_texture=Texture(LEANING))
    seen, _, linear = slanted_view(mesh, kind, shared, side)
    expected = side * linear @ unit((LEANING[0, 0] / 127.5 - 1) @ [right, top, (0, 0, 1)])
    assert np.abs(seen["normal"] - expected).max() < 1e-4


@pytest.mark.parametrize("scale", [0, 0.5, 3, -1])
def test_the_strength_of_a_normal_map(scale):
    normal = gbuffer(Scene(card(normal_texture=Texture(LEANING), normal_scale=scale))).normal
    assert np.abs(normal - unit((LEANING[0, 0] / 127.5 - 1) * (scale, scale, 1))).max() < 1e-4


@pytest.mark.parametrize("uvs", [None, np.zeros((4, 2))], ids=["none", "all the same"])
def test_a_normal_map_without_uvs_leaves_the_normal_alone(uvs):
    normal = gbuffer(Scene(card(uvs=uvs, normal_texture=Texture(LEANING)))).normal
    assert np.abs(normal - (0, 0, 1)).max() < 1e-4


@sharing
@sides
@pytest.mark.parametrize("kind", ["turned", "mirrored"])
def test_a_two_sided_emitter_glows_on_both_sides(shared, side, kind):
    seen, _, _ = slanted_view(card(emission=(1, 2, 4)), kind, shared, side)
    assert (seen["emission"] == (1, 2, 4)).all()


NOW = Camera((0.2, 0.1, 2.5), (0, 0, 0), 60)
BEFORE = {
    "still": NOW,
    "stepped": Camera((0.5, 0, 2.5), (0.3, -0.1, 0), 60),
    "turned": Camera(NOW.eye, (0.4, 0.3, 0), 60, up=(0.2, 1, 0)),
    "zoomed": Camera((0.2, 0.1, 3), (0, 0, 0), 45),
}


def expected_motion(depth, now, before, jitter):
    """From each pixel to where its point was. The sky is infinitely far."""
    lines = sight_lines(now, SIZE, jitter)
    offsets = np.where(
        depth[..., None] > 0, np.subtract(now.eye, before.eye) + depth[..., None] * lines, lines
    )
    return to_pixels(before, SIZE, offsets) - to_pixels(now, SIZE, lines)


@pytest.mark.parametrize("move", BEFORE)
@pytest.mark.parametrize("offset", [0, 5e6], ids=["at the origin", "georeferenced"])
def test_motion_vectors(move, offset):
    scene = Scene(card(), [0, 0], [affine(0.5, (0, 0, 1)), affine()], cameras=[NOW, BEFORE[move]])
    scene, jitter = scene.transformed(affine(1, offset)), (0.3, -0.4)
    now, before = scene.cameras
    seen = gbuffer(scene, now, SIZE, jitter, before)
    assert 0.2 < (seen.mask > 0).mean() < 0.8
    expected = expected_motion(seen.depth.astype(float), now, before, jitter)
    np.testing.assert_allclose(seen.motion, expected, rtol=2**-11, atol=1e-4)


def test_what_was_behind_the_camera_comes_from_far_off_the_screen():
    motion = gbuffer(Scene(card()), NOW, SIZE, previous=Camera(NOW.eye, (0, 0, 9))).motion
    assert np.isfinite(motion).all() and (np.abs(motion) > 16_384).all()


def test_a_renderer_measures_motion_from_its_last_frame():
    renderer = Renderer(Scene(Mesh(SQUARE, [(0, 1, 2)])), size=SIZE, spp=1)
    first, second = renderer.render(BEFORE["stepped"]), renderer.render(NOW)
    assert not first.channel("motion").linear.any()
    expected = expected_motion(second.channel("depth").linear, NOW, BEFORE["stepped"], (0, 0))
    np.testing.assert_allclose(second.channel("motion").linear, expected, rtol=2**-11, atol=1e-4)
