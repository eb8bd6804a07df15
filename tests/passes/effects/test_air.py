import numpy as np
import pytest
from stages import AHEAD, Stage, quad, wall

from sandbox import Camera, Light, Lighting, Scene, passes
from sandbox.scene import effects as fx

SUN = Lighting(sun=(0, 1, 0), sun_irradiance=3, sky=0)


def along(stage, steps=600):
    """Distances and points along each pixel's ray, and the length of a step."""
    step = stage.distance[..., None] / steps
    distances = (np.arange(steps) + 0.5) * step
    return distances, AHEAD.eye + distances[..., None] * stage.ways[:, :, None], step


def phase(g, cosine):
    return (1 - g * g) / (4 * np.pi * (1 + g * g - 2 * g * cosine) ** 1.5)


@pytest.mark.parametrize(("height", "level"), [(None, 0), (0.7, -0.5), (0.7, 0.5)])
def test_fog_has_the_transmittance_of_its_density(height, level):
    stage = Stage(wall(), fx.Fog(position=(0, level, 0), density=0.3, height=height, radiance=(0, 1, 2)))
    light = stage(passes.fog, light=1.0)
    _, points, step = along(stage)
    density = 0.3 * np.exp(-np.maximum(points[..., 1] - level, 0) / (height or np.inf))
    clear = np.exp(-(density * step).sum(axis=2, keepdims=True))
    np.testing.assert_allclose(light, clear + (1 - clear) * (0, 1, 2), rtol=1e-4)


def test_fog_takes_its_light_from_a_blur_of_the_picture():
    stage = Stage(wall(), fx.Fog(density=10, colour=1))
    np.testing.assert_allclose(stage(passes.fog, light=0.7), 0.7, rtol=1e-5)
    row = stage(passes.fog, light=lambda s: s.points[..., :1] < 0)[24, :, 0]
    assert (np.diff(row) < 1e-6).all() and row[0] > 2 * row[-1] > 0.3 and abs(np.diff(row)).max() < 0.05


def shafts(shot, light, surfaces):
    return passes.god_rays(shot, light, surfaces, passes.cascades(shot), passes.lamp_shadows(shot))


def test_shafts_match_the_closed_form_and_stop_in_shadow():
    roof = quad((-4.5, 3, 4), (4.5, 0, 0), (0, 0, 4))
    stage = Stage([wall(), roof], fx.Fog(density=0.2, colour=(1, 0.5, 0)), SUN)
    light = stage(lambda shot, *given: passes.god_rays(shot, *given, passes.cascades(shot, size=2048)))
    wanted = 3 * phase(0.5, stage.ways[..., 1]) * (1 - np.exp(-0.2 * stage.distance))
    np.testing.assert_allclose(light[6:-6, 44:-6, 0], wanted[6:-6, 44:-6], rtol=0.03)
    assert light[:, :22].max() < 0.03 * wanted.min() and (light[..., 2] == 0).all()


def test_a_lamp_lights_the_fog_as_a_fine_sum_does():
    lamp = Light(position=(0, 2.5, 1), intensity=4, range=6)
    stage = Stage(wall(), fx.Fog(density=0.2, colour=1), lights=lamp)
    light = stage(shafts)[..., 0]
    distances, points, step = along(stage)
    away = np.linalg.norm(lamp.position - points, axis=3)
    cosine = ((lamp.position - points) * stage.ways[:, :, None]).sum(axis=3) / away
    arriving = 4 * (1 - np.minimum(away / 6, 1) ** 4) / away**2
    wanted = (0.2 * np.exp(-0.2 * distances) * phase(0.5, cosine) * arriving * step).sum(axis=2)
    np.testing.assert_allclose(light[14:-6, 6:-6], wanted[14:-6, 6:-6], rtol=0.05)


def test_shafts_leave_no_halo_on_what_is_near():
    stage = Stage([wall(-20, 30), wall(4.5, 0.083)], fx.Fog(density=0.05, anisotropy=0, colour=1), SUN)
    light = stage(shafts)[..., 0]
    assert 0.05 < (stage.depth < 1).mean() < 0.5
    np.testing.assert_allclose(light, 3 / (4 * np.pi) * (1 - np.exp(-0.05 * stage.distance)), rtol=0.05)


@pytest.mark.parametrize("shape", ["ball", "box", "cone"])
@pytest.mark.parametrize(
    ("z", "way"), [(1.5, (0, 1, 0)), (0, (0, 1, 0)), (4.8, (0, 0, -1)), (0.5, (0, 0, 1))]
)
def test_a_glow_is_the_sum_along_the_ray_up_to_the_wall(shape, z, way):
    stage = Stage(wall(), fx.Glow((0.3, 0, z), shape=shape, size=2, direction=way, emission=1), size=(33, 25))
    light = stage(passes.glow_volumes)[..., 0]
    _, points, step = along(stage)
    at = points - (0.3, 0, z)
    square, radius = (at**2).sum(axis=3), np.clip(at @ way / 2, 1e-9, 1)
    across = np.maximum(1 - (square - (at @ way) ** 2) / radius**2, 0) * (at @ way > 0)
    density = {
        "ball": 15 / 16 * np.maximum(1 - square, 0) ** 2,
        "box": 0.75 * np.maximum(1 - at**2, 0).prod(axis=3),
        "cone": 15 / 16 * across**2 * (1 - radius) / np.maximum(radius, 0.05),
    }[shape]
    wanted = (density * step).sum(axis=2)
    assert (
        wanted.max() > 0.2 and abs(light - wanted).sum() < (0.05 if shape == "cone" else 1e-3) * wanted.sum()
    )


def test_a_transformed_scene_looks_the_same():
    effects = [fx.Fog(density=0.2, height=1, radiance=0.3), fx.Glow((1, 0, 1), shape="cone")]
    scene = Scene(wall(), cameras=Camera((1, 1, 5), (0, 0, 0)), effects=effects)
    moved = scene.transformed([[0, 3, 0, 70], [0, 0, 3, -8], [3, 0, 0, 9], [0, 0, 0, 1]])

    def look(shot, light, surfaces):
        return passes.glow_volumes(shot, passes.fog(shot, light, surfaces), surfaces)

    np.testing.assert_allclose(*(Stage(s)(look, s.cameras[0], 1.0) for s in (scene, moved)), rtol=2e-3)
