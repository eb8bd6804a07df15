import numpy as np
import pytest
from stages import Stage, quad, wall

from sandbox import Light, Material, Mesh, passes
from sandbox.scene import effects as fx

MIDDLE = 24, 32


def pane(z, tint=1.0, **more):
    return wall(z, 0.8, Material(diffuse=tint, transmission=1, roughness=0, **more))


def test_panes_are_blended_in_order_and_hidden_by_what_is_nearer():
    looks = {
        3: ((0.9, 0.5, 0.2), (0.1, 0, 0)),
        1: ((0.3, 0.8, 0.6), (0, 1, 0)),
        2: ((0.5, 0.5, 1), (0, 0, 2)),
    }
    panes = [pane(z, tint, emission=glow) for z, (tint, glow) in looks.items()]
    light = Stage([wall(), pane(-1, 0.1), *panes])(passes.glass, light=0.5)
    wanted, mirrored = np.full(3, 0.5), 2 * 0.04 / 1.04
    for z in sorted(looks):
        wanted = looks[z][1] + mirrored * np.full(3, 0.5) + (1 - mirrored) * wanted * looks[z][0]
    np.testing.assert_allclose(light[MIDDLE], wanted, rtol=1e-3)
    assert (light[:, :3] == 0.5).all()


def test_a_slab_keeps_energy_and_shifts_the_picture_by_snells_law():
    solid = Material(diffuse=1, transmission=1, roughness=0, solid=True)
    back = wall(1, 3, solid)
    stage = Stage([wall(), wall(3, 3, solid), Mesh(back.positions, back.triangles[:, ::-1], solid)])
    np.testing.assert_allclose(stage(passes.glass, light=1.0), 1, rtol=1e-4)
    light = stage(passes.glass, light=lambda s: s.points[..., :1] + 100)
    sine = stage.ways[24, :, 0]
    wanted = 3 * np.tan(np.arcsin(sine)) + 2 * np.tan(np.arcsin(sine / 1.5))
    np.testing.assert_allclose((light[24, :, 0] - 100) / 0.96**2, wanted, atol=0.02)


def test_what_glass_does_not_pass_is_lit_by_lamps():
    milky = wall(1, 0.8, Material(diffuse=0.8, transmission=0.25, roughness=0))
    light = Stage([wall(), milky], lights=Light(position=(3, 0, 5), intensity=25))(passes.glass)
    np.testing.assert_allclose(light[MIDDLE], 0.75 * 0.8 * 0.8 / np.pi, rtol=0.01)


def sheet(z, **changes):
    """One square particle that hangs still, and is fully there at 2 s."""
    still = {"rate": 0.1, "life": 9.99, "gravity": (0, 0, 0)} | dict.fromkeys(
        ("radius", "speed", "turbulence"), 0
    )
    look = {"size": 1, "texture": "square", "opacity": 0.5, "colour": 0, "variety": 0}
    return fx.Emitter((0, 0, z), **still | look | changes)


def alive(stage, time):
    return stage(lambda shot, *_: passes.particles(shot).read(), time=time)


@pytest.mark.parametrize("drag", [0, 0.05, 3])
def test_particles_fly_as_the_equations_say(drag):
    emitter = fx.sparks(
        (1, 2, 3), direction=(3, 4, 0), spread=0, radius=0, variety=0, drag=drag, life=2, rate=50
    )
    found = alive(Stage(wall(), emitter), 12345.678)
    t, start, g = 2 * found["age"][:, None].astype(float), np.array([2.4, 3.2, 0]), np.array([0, -9.8, 0])
    flown = (
        (start - g / drag) * -np.expm1(-drag * t) / drag + g / drag * t if drag else start * t + g * t * t / 2
    )
    assert len(t) == 100
    np.testing.assert_allclose(found["position"], flown + emitter.position, atol=2e-3)


def test_particles_repeat_and_a_still_is_what_a_flight_gives():
    effects = [fx.smoke((0, -1, 1)), fx.sparks((0, 0, 1), floor=0.2)]
    flown, still = (Stage(wall(), effects) for _ in range(2))
    counts = [len(alive(flown, time)["age"]) for time in (0, 1, 2)]
    assert min(counts) > 0.9 * 0.8 * (100 + 132) and alive(flown, 2.5)["position"][:, 1].min() >= -1.2
    first, second = (stage(passes.sprites, light=0.3, time=3) for stage in (flown, still))
    assert (first == second).all() and first.std() > 0.03


def test_sprites_are_blended_in_order_with_glass_among_them():
    sheets = [sheet(z, emission=glow) for z, glow in ((1, (1, 0, 0)), (3, (0, 0, 1)), (1.5, (0, 1, 0)))]
    light = Stage(wall(), sheets)(passes.sprites, light=1.0, time=2)
    np.testing.assert_allclose(light[MIDDLE], (0.375, 0.625, 1.125), rtol=1e-4)

    def look(shot, light, surfaces):
        return passes.sprites(shot, passes.glass(shot, light, surfaces), surfaces)

    light = Stage([wall(), pane(2, 0.2, ior=1, emission=0.1)], sheets)(look, light=1.0, time=2)
    behind = np.array([0.75, 1.25, 0.25])
    np.testing.assert_allclose(light[MIDDLE] - (0, 0, 1), 0.5 * (0.1 + 0.2 * behind), rtol=1e-3)


def test_a_sprite_fades_into_a_surface():
    stage = Stage(quad((0, 0, 0), (2, 0, 2), (0, 3, 0)), sheet(0, size=3, opacity=1))
    light = stage(lambda *given: passes.sprites(*given, scale=1), light=1.0, time=2)[24, 20:45, 0]
    np.testing.assert_allclose(light, 1 - np.clip((stage.depth[24, 20:45] - 5) / 1.5, 0, 1), atol=1e-4)
    assert light.min() < 0.4


def test_half_size_sprites_leave_no_halo():
    bars = [quad((x, 0, 4), (0.013, 0, 0), (0.3, 1, 0)) for x in np.linspace(-0.1, 0.1, 4)]
    stage = Stage([wall(-3), *bars], sheet(0, size=6, emission=10), size=(64, 48))
    light, is_near = stage(passes.sprites, time=2)[10:38, 18:46, 0], stage.depth[10:38, 18:46] < 2
    assert 0.1 < is_near.mean() < 0.5
    np.testing.assert_allclose(light, np.where(is_near, 0, 10), atol=1e-3)


def test_smoke_is_lit_only_in_a_spots_cone():
    spot = Light("spot", 100, (-0.8, 10, 0), (0, -1, 0), inner_angle=3, outer_angle=4)
    light = Stage(wall(-3), sheet(0, size=3.2, colour=1), lights=spot)(passes.sprites, time=2)[24, :, 0]
    assert (
        light[21] == pytest.approx(0.5 * 0.91 / (4 * np.pi * 1.09**1.5), rel=0.15) and light[42:].max() == 0
    )


def test_heat_ripples_only_where_hot_particles_are_seen():
    stage = Stage([wall(), wall(2, 1, x=-1)], sheet(1, size=2, heat=1))
    moved = abs(stage(lambda shot, _, surfaces: passes.heat_haze(shot, surfaces), time=2)).max(axis=2) > 0
    assert moved[20:28, 35:44].all() and not moved[:, :30].any() and not moved[:, 54:].any()
