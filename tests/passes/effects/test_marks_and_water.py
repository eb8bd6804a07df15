import numpy as np
import pytest
from stages import ABOVE, Stage, channels, floor, wall

from sandbox import Texture, passes
from sandbox.scene import effects as fx


def stamped(shot, light, surfaces):
    return channels(passes.decals(shot, surfaces)), channels(surfaces)


def test_decals_lie_on_surfaces_inside_their_boxes_in_order():
    rng = np.random.default_rng(0)
    marks = [
        fx.Decal((x, 0, z), size=(0.9, 0.4), turn=turn, texture="square", colour=rng.random(3))
        for x, z, turn in rng.uniform(-2, 2, (40, 3)) * (1, 1, 90)
    ]
    stage = Stage([floor(), floor(0.3, 0.5)], marks)
    after, before = stage(stamped, ABOVE)
    wanted, is_sure = before["albedo"].copy(), True
    for mark in marks:
        x, y, z = np.moveaxis(stage.points - mark.position, 2, 0)
        local = (x - 1j * z) * np.exp(-1j * np.radians(mark.turn))
        out = np.max([abs(local.real) / 0.45, abs(local.imag) / 0.2, abs(y) / 0.1], axis=0)
        wanted[out < 1], is_sure = mark.colour, is_sure & (abs(out - 1) > 1e-3)
    assert 0.2 < (wanted != before["albedo"]).mean() < 0.8
    np.testing.assert_allclose(after["albedo"][is_sure], wanted[is_sure], atol=2e-3)
    assert (after["depth"] == before["depth"]).all() and (after["motion"] == before["motion"]).all()


def test_a_decal_stands_upright_and_leaves_surfaces_that_face_elsewhere():
    picture = Texture(np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (0, 0, 0)]]), nearest=True)
    tilted = Texture(np.uint8([[(128, 218, 218)]]))
    mark = fx.Decal(normal=(0, 0, 1), size=2, texture=picture, colour=1, normal_texture=tilted)
    after, _ = Stage(wall(), [mark, fx.Decal(size=3, depth=3, texture="square")])(stamped)
    np.testing.assert_allclose(after["albedo"][[18, 18, 30], [26, 38, 26]], np.eye(3), atol=1e-3)
    np.testing.assert_allclose(after["normal"][18, 26], (0, 0.707, 0.707), atol=0.01)


def test_ground_effects_keep_to_their_cylinders_and_add_up():
    marks = [fx.GroundEffect((x, 0, 0), texture="disc", emission=(1, 2, 3), shade=0.5) for x in (-0.6, 0.6)]
    stage = Stage([floor(), floor(0.5, 0.3)], marks)
    light, added, clear = stage(passes.ground_effects, ABOVE, 1.0), 0, 1
    for mark in marks:
        x, y, z = np.moveaxis(stage.points - mark.position, 2, 0)
        alpha = (np.maximum(1 - x * x - z * z, 0) ** 2 * (abs(y) < 0.3))[..., None]
        added, clear = added + alpha * (1, 2, 3), clear * (1 - 0.5 * alpha)
    np.testing.assert_allclose(light, clear + added, atol=0.03)
    assert (light[(added == 0).all(axis=2)] == 1).all()


def test_a_ground_effect_spins_anticlockwise():
    right = Texture(np.uint8([[(255, 0), (255, 255)]]), wrap="clamp")
    stage = Stage(floor(), fx.GroundEffect(texture=right, emission=1, spin=90))
    for time, way in ((0, (1, 0, 0)), (1, (0, 0, -1)), (1e6 + 2, (-1, 0, 0))):
        weights = stage(passes.ground_effects, ABOVE, time=time)[..., :1] * stage.depth[..., None] ** 3
        middle = (weights * stage.points).sum(axis=(0, 1)) / weights.sum()
        np.testing.assert_allclose(middle, np.multiply(way, 0.37), atol=0.05)


def slopes(stage, time):
    return stage(lambda shot, *_: passes.ripples(shot).slopes[0], time=time)


@pytest.mark.parametrize(("speed", "fade"), [(0.3, 0.8), (0.6, 0.4)])
def test_waves_travel_at_their_speed_and_die_away(speed, fade):
    stage = Stage(floor(), fx.Water(rain=0, drips=[(0, 0)], interval=100, speed=speed, fade=fade))
    times, radii, energies = np.array([0.289, 0.765]) / speed, [], []  # on whole steps
    for time in times:
        energy = (slopes(stage, time) ** 2).sum(axis=2)
        y, x = np.indices(energy.shape) - len(energy) / 2
        radii.append(0.01 * (energy * np.hypot(x, y)).sum() / energy.sum())
        energies.append(energy.sum())
    assert np.diff(radii)[0] / np.diff(times)[0] == pytest.approx(speed, rel=0.04)
    assert 2 * np.diff(times)[0] / np.log(energies[0] / energies[1]) == pytest.approx(fade, rel=0.02)
    assert abs(slopes(stage, 20)).max() < 1e-4


def test_rain_is_the_same_in_a_still_as_in_a_flight():
    flown, still = (Stage(floor(), fx.Water(size=0.9, rain=10)) for _ in range(2))
    assert abs(slopes(flown, 0)).max() > 0.1
    for time in np.linspace(0, 2, 9):
        last = slopes(flown, time)
    np.testing.assert_allclose(slopes(still, 2), last, atol=1e-3 * abs(last).max())


def test_water_is_a_dark_mirror_that_ripples_only_in_its_box():
    pools = [fx.Water((x, 0, 0), size=1, texture="square", rain=9 * (x > 0), wavelength=0.4) for x in (-1, 1)]
    stage = Stage(floor(), pools)
    after = stage(lambda shot, _, surfaces: channels(passes.water(shot, surfaces)), ABOVE)
    still, rippled = (abs(stage.points - pool.position).max(axis=2) < 0.5 for pool in pools)
    wet = still | rippled
    np.testing.assert_allclose(after["albedo"][..., 0], np.where(wet, 0.225, 0.5), atol=2e-3)
    np.testing.assert_allclose(after["roughness"], np.where(wet, 0.04, 1), atol=0.02)
    assert after["normal"][~rippled][:, 1].min() > 0.99999 and after["normal"][rippled][:, 0].std() > 0.01
