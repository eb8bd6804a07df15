"""The light that is chosen for a caller who names none."""

import numpy as np
import pytest
from sample_scenes import ball, box, furnished, furniture, placed, shell, windowed

from sandbox import Camera, Light, Material, Renderer, Scene, Settings
from sandbox.frames.auto_light import choose_lighting

INDOORS = Camera((5.3, 1.6, 4.3), (1, 1, 1), 55)
OUTDOORS = Camera((0, 1, 4), (0, 0, 0))


def ceiling_light(radiance):
    return box((2.5, 2.9, 2), (3.5, 2.9, 3), Material(emission=(radiance,) * 3), faces=["-y"])


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1000, 0), (0.01, 0), (1, 1e5)])
def test_a_closed_room_gets_a_lamp_that_lights_it_evenly(scale, offset):
    scene = placed(Scene(furnished().meshes, cameras=INDOORS), scale, (offset,) * 3)
    lighting, notes = choose_lighting(scene, scene.cameras[0], Settings())
    assert "a lamp was added" in notes[0]
    assert (scene.bounds[0] + lighting.lamp.radius < lighting.lamp.position).all()
    assert (scene.bounds[1] - lighting.lamp.radius > lighting.lamp.position).all()
    light = Renderer(scene, lighting, size=(48, 27), spp=4).render(scene.cameras[0]).linear[..., 0]
    dark, bright = np.quantile(light, [0.1, 0.9])
    assert 0.05 < dark < bright < 8 * dark


def test_a_window_is_light_enough_but_a_peephole_is_not():
    assert choose_lighting(windowed(1.6), INDOORS, Settings())[0].lamp is None
    assert choose_lighting(windowed(0.1), INDOORS, Settings())[0].lamp is not None


@pytest.mark.parametrize(("without", "radiance"), [("", 20), ("", 1e-3), ("+z", 20)])
def test_emitters_that_light_the_view_are_left_alone(without, radiance):
    scene = Scene([shell(without=without), *furniture(), ceiling_light(radiance)])
    lighting, notes = choose_lighting(scene, INDOORS, Settings())
    assert (lighting.sun_irradiance, lighting.lamp) == (0, None)
    assert "own emitters" in notes[0]


def test_a_scenes_own_lights_count_as_emitters_do():
    bulb, glimmer = (Light(position=(3, 2.5, 2.5), intensity=intensity) for intensity in (10, 1e-3))
    lighting, notes = choose_lighting(Scene([shell(), *furniture()], lights=bulb), INDOORS, Settings())
    assert (lighting.sun_irradiance, lighting.lamp) == (0, None)
    assert "own lights" in notes[0]
    open_air = Scene(shell(without="+y"), lights=glimmer)
    assert choose_lighting(open_air, INDOORS, Settings())[0].sun_irradiance > 0


def test_a_faint_emitter_does_not_turn_off_the_day():
    scene = Scene([shell(without="+y"), ceiling_light(0.01)])
    assert choose_lighting(scene, INDOORS, Settings())[0].sun_irradiance > 0


@pytest.mark.parametrize("size", [(960, 540), (1, 1), (4000, 1), (1, 4000)])
def test_an_object_stands_in_daylight(size):
    lighting, notes = choose_lighting(Scene(ball()), OUTDOORS, Settings(size=size))
    assert lighting.sun_irradiance > 0
    assert lighting.lamp is None
    assert not any("lamp" in note for note in notes)


def test_black_paint_gets_no_lamp():
    scene = Scene(box((-1, -1, -1), (1, 1, 1), Material(diffuse=(0, 0, 0))))
    lighting, notes = choose_lighting(scene, OUTDOORS, Settings())
    assert (lighting.lamp, notes) == (None, [])


def test_a_camera_that_looks_away_is_remarked_on():
    _, notes = choose_lighting(Scene(ball()), Camera((0, 0, 4), (0, 0, 9)), Settings())
    assert notes == ["The camera sees none of the scene."]


def test_the_lamp_does_not_depend_on_quality_or_seed():
    rough, fine = Settings(size=(32, 18), spp=1, bounces=0, seed=5), Settings(spp=512)
    first, second = (choose_lighting(furnished(), INDOORS, settings)[0].lamp for settings in (rough, fine))
    assert first is not None
    assert first == second
