"""The automatic camera, on scenes of each kind."""

import numpy as np
import pytest
from sample_scenes import RED, ball, box, city, furnished, furniture, placed, shell, terrain, windowed

import sandbox
from sandbox import Material, Mesh, RayCaster, Scene
from sandbox.frames.auto_view import choose_camera
from sandbox.frames.probe import view_rays

WIDE = 16 / 9
CUBE = box((0, 0, 0), (1, 1, 1), RED)
STRAY = Mesh(np.eye(3) + 3000, [[0, 1, 2]])


def seen(scene, camera, aspect=WIDE):
    return RayCaster(scene).intersect(camera.eye, view_rays(camera, aspect, 48, 27).reshape(-1, 3))


def frame_filled(points, camera, aspect=WIDE):
    """How far the points reach towards the picture's edge, which is at 1."""
    x, y, depth = camera.axes() @ (points - camera.eye).T
    assert (depth > 0).all()
    return (np.maximum(np.abs(x) / aspect, np.abs(y)) / depth).max() / np.tan(np.radians(camera.fov) / 2)


@pytest.mark.parametrize("inwards", [True, False])
def test_an_empty_room_is_seen_from_inside_at_eye_height(inwards):
    scene = Scene(shell(inwards))
    camera, kind = choose_camera(scene, WIDE)
    assert kind == "inside"
    assert camera.eye[1] == pytest.approx(1.6, abs=0.01)
    assert np.median(seen(scene, camera).t) > 3


ROOMS = {
    "wound inwards": furnished(),
    "wound outwards": furnished(inwards=False),
    "with a window": windowed(),
    "in millimetres": placed(furnished(), 1000),
    "tiny": placed(furnished(inwards=False), 0.01),
    "turned and far away": placed(furnished(), offset=(1e5, 0, -1e5), turn=30),
    "on wide ground": Scene([shell(), *furniture(), terrain(60, 0)]),
    "with a stray triangle": Scene([shell(), *furniture(), STRAY]),
}


@pytest.mark.parametrize("aspect", [WIDE, 0.5])
@pytest.mark.parametrize("name", ROOMS)
def test_a_room_shows_its_furniture(name, aspect):
    scene = ROOMS[name]
    camera, kind = choose_camera(scene, aspect)
    hits = seen(scene, camera, aspect)
    is_furniture = np.array([mesh.materials[0] is RED for mesh in scene.meshes])
    assert kind == "inside"
    assert 0.03 < (hits.hit & is_furniture[hits.instance]).mean() < 0.5


def test_one_finely_meshed_trinket_does_not_take_over_a_room():
    trinket = Mesh(ball().positions * 0.02 + 0.1, ball().triangles)
    assert choose_camera(Scene([shell(), *furniture() * 4, trinket]), WIDE)[1] == "inside"


@pytest.mark.parametrize("turn", [0, 40])
def test_a_corridor_is_seen_along_its_length(turn):
    scene = placed(Scene(box((0, 0, 0), (2, 3, 60), inwards=True)), turn=turn)
    camera, kind = choose_camera(scene, WIDE)
    assert kind == "inside"
    assert seen(scene, camera).t.max() > 15


@pytest.mark.parametrize(("wall", "forward"), [("+z", (0, 0, -1)), ("-z", (0, 0, 1)), ("-x", (1, 0, 0))])
def test_a_box_is_seen_through_its_missing_wall(wall, forward):
    scene = Scene([shell(without=wall), *furniture()])
    camera, kind = choose_camera(scene, WIDE)
    assert kind == "in front of the open side"
    assert camera.axes()[2] == pytest.approx(forward)
    assert frame_filled(scene.meshes[0].positions, camera) == pytest.approx(1, abs=0.05)


OBJECTS = {
    "cube": [CUBE],
    "cube as high as a room": [box((0, 0, 0), (3, 3, 3))],
    "sphere": [ball()],
    "sphere inside out": [ball(inwards=True)],
    "rock": [ball(0.08)],
    "small relief": [terrain(2, 0.2)],
    "on a huge floor": [CUBE, terrain(1000, 0, 2)],
    "on a finely meshed floor": [CUBE, terrain(1000, 0, 100)],
    "on a slab": [CUBE, box((-50, -1, -50), (50, 0, 50))],
    "with a stray triangle": [CUBE, STRAY],
}


@pytest.mark.parametrize("aspect", [WIDE, 0.3, 5])
@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_fills_the_frame(name, aspect):
    camera, kind = choose_camera(Scene(OBJECTS[name]), aspect)
    assert kind == "from outside"
    assert 0.8 < frame_filled(OBJECTS[name][0].positions, camera, aspect) < 1


@pytest.mark.parametrize("triangles", [1, 2])
@pytest.mark.parametrize("face", ["-x", "+x", "-y", "+y", "-z", "+z"])
def test_a_one_sided_face_is_seen_from_its_front(face, triangles):
    quad = box((0, 0, 0), (1, 1, 1), faces=[face])
    scene = Scene(Mesh(quad.positions, quad.triangles[:triangles], Material(two_sided=False)))
    camera, _ = choose_camera(scene, WIDE)
    a, b, c = quad.positions[quad.triangles[0]]
    assert np.cross(b - a, c - a) @ camera.axes()[2] < -0.3
    assert seen(scene, camera).hit.mean() > 0.08


@pytest.mark.parametrize("make", [lambda: Scene(terrain(2000, 200)), lambda: city(20), lambda: city(317)])
def test_land_is_seen_from_above(make):
    scene = make()
    camera, kind = choose_camera(scene, WIDE)
    hits = seen(scene, camera)
    assert kind == "from above"
    assert camera.axes()[2, 1] < -0.3
    assert hits.hit.mean() > 0.6
    assert hits.t.min() > 30


def test_triangles_without_area_still_get_a_camera():
    scene = Scene(Mesh([[0, 0, 0], [1, 0, 0], [2, 0, 0]], [[0, 1, 2], [1, 1, 1]]))
    assert frame_filled(scene.bounds, choose_camera(scene, WIDE)[0]) < 1


def test_the_choice_repeats_and_keeps_a_given_fov():
    first, second = (choose_camera(furnished(), WIDE, 71)[0] for _ in range(2))
    assert first == second
    assert first.fov == 71


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("interior/cornell/CornellBox-Water.obj", "in front of the open side"),
        ("interior/conference/conference.glb", "inside"),
        ("outdoor/munich/munich.glb", "from above"),
        ("props/SheenChair/SheenChair.glb", "from outside"),
    ],
)
@pytest.mark.filterwarnings("ignore::sandbox.SceneWarning")
def test_real_scenes(assets, path, expected):
    assert choose_camera(sandbox.load(assets / "scenes" / path), WIDE)[1] == expected
