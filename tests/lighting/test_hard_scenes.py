"""Scenes that break renderers: leaks, great distances, odd transforms, leaves and degenerate input."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    PAINT,
    blocks,
    both_frames,
    box,
    floor,
    floor_points,
    mean_colour,
    moved,
    picture,
    placed,
    quad,
    rectangle,
    render,
)

import sandbox
from sandbox import Camera, InputError, Lamp, Lighting, Material, Mesh, Scene, Texture
from sandbox.scene.lighting import MAX_LIGHT

CORNERS = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
IN_THE_BOX = Camera((0.2, 1.1, 0.95), (0, 0.9, -1), 70)
MICROSCOPE = 0.002  # degrees: a pixel is then a few float32 steps wide
FAR_AWAY = np.array([1e5, 0, 0])


def assert_same_picture(image, expected):
    """With the same random numbers, only the odd ray that grazes an edge may differ."""
    np.testing.assert_allclose(mean_colour(image), mean_colour(expected), rtol=0.005)
    assert np.abs(image - expected).mean() < 0.01 * expected.mean()


def sealed_room(kind):
    if kind == "one mesh":
        return Scene(box(PAINT))
    if kind == "instanced":
        return Scene(box(PAINT), [0, 0], [placed(), placed((5, 0, 0))])
    half = {"abutting walls": 1, "crossing walls": 1.2}[kind]
    turns = [(0, 0, 0), (90, 0, 0), (180, 0, 0), (270, 0, 0), (0, 0, 90), (0, 0, 270)]
    wall = quad(rectangle(-half, half, -half, half, 1), PAINT)
    return Scene(wall, [0] * 6, [placed(turn=turn) for turn in turns])


def lit_share(kind, place, frame, fov):
    """Of the pixels in views of the room's eight corners."""
    scene, eye = sealed_room(kind).transformed(place), moved((0.1, 0.2, 0.3), place)
    renderer = sandbox.Renderer(scene, Lighting(), frame=frame, size=(48, 48), spp=2, denoise=False)
    images = [renderer.render(Camera(eye, moved(corner, place), fov)).linear for corner in CORNERS]
    return np.any(images, axis=-1).mean()


anywhere = pytest.mark.parametrize(
    "place",
    [placed(), placed((7, 3, -2), 1e-3, (10, 20, 30)), placed((1e5, 0, 1e5), (3, 1, 40), (0, 33, 0))],
    ids=["plain", "tiny and turned", "long and far"],
)


@both_frames
@anywhere
@pytest.mark.parametrize("kind", ["one mesh", "instanced", "abutting walls", "crossing walls"])
def test_a_sealed_room_is_black_inside(frame, kind, place):
    assert lit_share(kind, place, frame, 100) == 0


@both_frames
@anywhere
@pytest.mark.parametrize("kind", ["one mesh", "instanced"])
def test_a_welded_room_is_black_right_into_its_corners(frame, kind, place):
    assert [lit_share(kind, place, frame, fov) for fov in (1, MICROSCOPE)] == [0, 0]


@both_frames
@anywhere
@pytest.mark.parametrize("kind", ["abutting walls", "crossing walls"])
def test_seams_between_instances_are_no_wider_than_rounding(frame, kind, place):
    # Instances are rounded each in its own space, so they cannot meet exactly. Three seams run from the
    # middle of each view, 24 pixels or more, and together they light less than if each were a pixel wide.
    assert lit_share(kind, place, frame, MICROSCOPE) < 3 * 24 / 48**2


@pytest.fixture(scope="module")
def cornell():
    return sandbox.load(Path(__file__).parents[2] / "data/cornell.obj")


def twice(scene, offset, as_instances):
    places = np.concatenate([scene.transforms, placed(offset) @ scene.transforms])
    if as_instances:
        return Scene(scene.meshes, np.tile(scene.instance_mesh, 2), places)
    return Scene([scene.meshes[i] for i in np.tile(scene.instance_mesh, 2)], transforms=places)


def shifted(camera, offset):
    return replace(camera, eye=camera.eye + offset, target=camera.target + offset)


@both_frames
def test_a_room_100_km_away_looks_the_same(frame, cornell):
    far = cornell.transformed(placed(FAR_AWAY))
    here = render(cornell, IN_THE_BOX, Lighting(), frame=frame, spp=16)
    assert_same_picture(render(far, shifted(IN_THE_BOX, FAR_AWAY), Lighting(), frame=frame, spp=16), here)


@both_frames
@pytest.mark.parametrize(
    ("offset", "as_instances"),
    [
        (FAR_AWAY, False),
        (FAR_AWAY, True),
        ((70_700, 0, 70_700), True),
        ((4000, 0, 0), True),
    ],
    ids=["copies", "instances", "at a cell's corner", "too near to be recentred"],
)
def test_two_rooms_far_apart_in_one_scene_look_the_same(frame, cornell, as_instances, offset):
    # Two near rooms have the same emitters to pick from, and so the same noise.
    expected = render(twice(cornell, (-50, 0, 0), as_instances), IN_THE_BOX, DARK, frame=frame, spp=64)
    scene = twice(cornell, offset, as_instances)
    assert_same_picture(render(scene, IN_THE_BOX, DARK, frame=frame, spp=64), expected)
    far = render(scene, shifted(IN_THE_BOX, np.array(offset)), DARK, frame=frame, spp=64)
    np.testing.assert_allclose(mean_colour(far), mean_colour(expected), rtol=0.01)
    np.testing.assert_allclose(blocks(far, 16), blocks(expected, 16), rtol=0.03)


@both_frames
@pytest.mark.parametrize("bent", [False, True], ids=["flat", "bent normals"])
def test_mirrored_and_unevenly_scaled_instances_look_as_if_baked(frame, bent):
    material = Material(diffuse=ALBEDO, specular=0.04, roughness=0.5, two_sided=False)
    corners = box(material).positions[box(material).triangles]
    normals = corners.mean(axis=1).repeat(3, axis=0) if bent else None
    shape = Mesh(corners.reshape(-1, 3), np.arange(36).reshape(-1, 3), material, normals=normals)
    places = [
        placed((-1.5, 0.7, 0), (-0.5, 0.6, 0.3), (0, 25, 10)),
        placed((0, 1, 0), (0.2, 0.9, 0.6), (15, 40, 0)),
        placed((1.5, 0.6, 0), (-0.5, -0.2, -0.7), (30, 0, 20)) @ placed(turn=(0, 30, 0)),
    ]
    baked = [
        Mesh(
            moved(shape.positions, place),
            shape.triangles[:, :: int(np.sign(np.linalg.det(place)))],
            material,
            normals=normals @ np.linalg.inv(place[:3, :3]) if bent else None,
        )
        for place in places
    ]
    scenes = Scene([floor(), shape], [0, 1, 1, 1], [placed(), *places]), Scene([floor(), *baked])
    camera = Camera((1, 3, 5), (0, 0.6, 0), 40)
    assert_same_picture(*(render(scene, camera, Lighting(), frame=frame, spp=16) for scene in scenes))


@both_frames
@pytest.mark.parametrize("mode", ["mask", "opaque", "omitted", "blend"])
def test_leaf_cards_cast_the_expected_shadow(frame, mode):
    texels = np.full((2, 2, 4), 255, np.uint8)
    texels[..., 3] = [[255, 0], [0, 64]]
    meshes = [floor()]
    if mode != "omitted":
        leaf = Material(alpha_mode=mode, diffuse_texture=Texture(texels, nearest=True))
        meshes.append(quad(rectangle(-0.5, 0.5, -0.5, 0.5, 1), leaf))
    image = render(Scene(meshes), FROM_ABOVE, Lighting((0, 1, 0), np.pi, sky=0), frame=frame, bounces=0)
    lit = {"mask": [0, 1, 1, 1], "opaque": [0] * 4, "omitted": [1] * 4, "blend": [0, 1, 1, 0.749]}[mode]
    np.testing.assert_allclose(blocks(image / ALBEDO, 16).mean(axis=2).ravel(), lit, atol=0.01)


@both_frames
def test_jitter_gives_an_edge_its_true_coverage(frame):
    corners = np.array([[-0.41, 0, -0.33], [0.43, 0, -0.33], [0.43, 0, 0.37], [-0.2, 0, 0.11]])
    scene = Scene(quad(corners, Material(diffuse=0, emission=1)))
    image = render(scene, FROM_ABOVE, DARK, frame=frame, size=(16, 16), spp=256, bounces=0)
    points = floor_points(size=(1024, 1024))
    sides = zip(corners, np.roll(corners, -1, axis=0), strict=True)
    inside = np.all([np.cross(b - a, points - a)[..., 1] < 0 for a, b in sides], axis=0)
    np.testing.assert_allclose(image[..., :1], blocks(inside, 64), atol=0.025)


def odd_meshes():
    card = rectangle(-0.3, 0.3, -0.3, 0.3, 0.1)
    slivers = [[0, 0.2, 0], [0.1, 0.2, 0], [0.2, 0.2, 0], [0.1, 0.2, 1e-12]]
    degenerate = [[0, 0, 0], [0, 1, 1], [0, 1, 2], [0, 2, 3]]
    bumps = Texture(np.uint8([[[128, 128, 128], [0, 0, 0]], [[255, 128, 128], [128, 128, 0]]]))
    return {
        "degenerate triangles": Mesh(slivers, degenerate),
        "degenerate emitters": Mesh(slivers, degenerate, Material(emission=5)),
        "an emitter of no area": Mesh(slivers, degenerate[:3], Material(emission=5)),
        "zero normals": quad(card, PAINT, normals=np.zeros((4, 3))),
        "normals that cancel": quad(card, PAINT, normals=[[0, 1, 0], [1, 0, 0], [0, -1, 0], [-1, 0, 0]]),
        "a wild normal map": quad(card, Material(normal_texture=bumps, specular=0.04, roughness=0.1)),
        "roughness 0": quad(card, Material(specular=0.04, roughness=0)),
        "black metal": quad(card, Material(diffuse=0, metallic=1, roughness=0)),
        "black paint": quad(card, Material(diffuse=0)),
        "huge emission": quad(card, Material(emission=MAX_LIGHT)),
        "faint emission": quad(card, Material(emission=1e-42)),
        "an emitter in the floor": quad(rectangle(-0.3, 0.3, -0.3, 0.3, 0), Material(emission=5)),
    }


@both_frames
@pytest.mark.parametrize("name", odd_meshes())
def test_odd_input_gives_finite_light(frame, name):
    lighting = Lighting(sun=(0, 1, 0), lamp=Lamp((0, 0.1, 0), 1))
    scene = Scene([floor(), odd_meshes()[name]])
    result = picture(scene, FROM_ABOVE, lighting, frame=frame, spp=8, size=(33, 33), denoise=True)
    for image in (result, result.channel("direct"), result.channel("indirect")):
        assert np.isfinite(image.linear).all() and image.linear.min() >= 0
    assert result.pixels.any()


@pytest.mark.parametrize("emission", [1e13, 1e38])
def test_emission_too_great_for_float32_is_refused_by_name(emission):
    with pytest.raises(InputError, match=r"'nova'.*emission"):
        render(Scene(floor(Material("nova", emission=emission))), FROM_ABOVE, DARK)


def test_a_lamp_too_bright_for_float32_is_refused():
    with pytest.raises(InputError, match="intensity"):
        Lamp((0, 1, 0), 1e39)
