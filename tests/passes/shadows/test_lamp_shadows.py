import numpy as np
import pytest

from sandbox import Camera, Lamp, Light, Lighting, passes
from tests.animation.moving_scenes import menagerie
from tests.passes.shadow_scenes import DARK, Bench, is_open, mapped, matrices, scene_of, yard


def lit(shot, surfaces, **options):
    return passes.lamplight(shot, surfaces, passes.lamp_shadows(shot, **options))


@pytest.mark.parametrize(
    ("light", "maps"),
    [
        (Light("point", 9, (0.2, 2.9, 0.4)), 6),
        (Light("point", 9, (-0.5, 0.4, 3), range=7), 6),
        (Light("spot", 9, (5, 5, 1), (-1, -1, 0), outer_angle=35), 1),
        (Light("spot", 9, (0, 4, 0), (0, -1, 0), outer_angle=85), 6),
        (Light("directional", 1, direction=(1, -1, 0.3)), 4),
    ],
)
def test_each_kind_of_lamp_agrees_with_slabs(light, maps):
    boxes = yard(4, 12)
    bench = Bench(scene_of(boxes, lights=light), DARK)
    whole, shaded = bench(passes.lamplight)[..., 0], bench(lit)[..., 0]
    if light.kind == "directional":
        truth = is_open(boxes, bench.points, -np.array(light.direction))
    else:
        truth = is_open(boxes, bench.points, light.position - bench.points, 1)
    shadows, reached = bench(lambda shot, _: passes.lamp_shadows(shot)), whole > 1e-6
    assert 1 < shadows.maps.count <= 4 if maps == 4 else shadows.maps.count == maps
    errors = np.abs(shaded[reached] / whole[reached] - truth[reached])
    assert 0.05 < 1 - truth[reached].mean() and errors.mean() < 0.02 and np.quantile(errors, 0.9) < 1e-5


def test_the_brightest_lamps_in_view_get_maps_and_lamps_in_one_place_share_them():
    lights = [Light("point", power, (x, 3, 0)) for power, x in ((1, -2), (50, 0), (60, 0), (2, 2))]
    lights.append(Light("point", 1e6, (0, 5, 30), range=5))  # behind the camera
    bench = Bench(scene_of(yard(), lights=lights), DARK)
    shadows = bench(lambda shot, _: passes.lamp_shadows(shot, most=2))
    assert set(bench.shot.lights.lamps.table[list(shadows.lamps), 4]) == {60, 50} and shadows.maps.count == 6
    np.testing.assert_array_equal(bench(lambda s, g: lit(s, g, most=0)), bench(passes.lamplight))


def test_only_touched_maps_are_drawn_again_and_the_picture_is_the_same():
    boxes = np.vstack([yard(), (5, 0.3, 5, 0.3, 0.3, 0.3), (-5, 0.001, 5, 0.001, 0.001, 0.001)])
    lights = [Light("spot", 9, (x, 4, 5), (0, -1, 0), 9, outer_angle=30) for x in (-5, 5)]
    bench = Bench(scene_of(boxes, lights=lights), Lighting(sky=0), policy="all")
    streamer, camera = bench.renderer.streamer, Camera((0, 9, 14), (0, 0, 3))

    def look(shot, surfaces):
        shadows = passes.lamp_shadows(shot)
        cached, fresh = passes.lamplight(shot, surfaces, shadows), lit(shot, surfaces, cache=False)
        np.testing.assert_array_equal(cached.read(), fresh.read())
        np.testing.assert_array_equal(
            mapped(shot, surfaces).read(), mapped(shot, surfaces, cache=False).read()
        )
        return shadows.redrawn

    def after(instance, *box):
        streamer.move([instance], matrices(box))
        return bench(look, camera)

    assert [after(9, *boxes[9]), bench(look, camera)] == [2, 0]
    assert after(9, 5.5, 0.3, 5, 0.3, 0.3, 0.3) == 1
    assert after(9, 5.5, 0.3, 5, 0.3, 0.3, 0.3) == 0
    assert after(9, 0, 0.3, 6, 0.3, 0.3, 0.3) == 1  # where it was
    assert after(9, 0, 0.3, 7, 0.3, 0.3, 0.3) == 0
    assert after(10, -5, 0.001, 5.5, 0.001, 0.001, 0.001) == 0  # too small to matter
    assert after(9, -5, 1, 5, 0.3, 0.3, 0.3) == 1
    streamer.remove([9])
    assert bench(look, camera) == 1
    streamer.add(0, matrices((5, 1, 5, 0.5, 0.5, 0.5)))
    assert bench(look, camera) >= 1


def test_what_is_moved_out_of_the_scenes_box_still_casts_and_takes_shadows():
    bench = Bench(scene_of(yard()), Lighting(sun=(0, 1, 0)), policy="all")
    bench(mapped)
    bench.renderer.streamer.move([1, 2], matrices([(90, 0, 0, 3, 0.1, 3), (90, 40, 0, 1, 1, 1)]))
    camera = Camera((90, 4, 6), (90, 0, 0))
    truth = bench(passes.traced_sun_shadow, camera)
    assert truth.mean() < 0.97 and np.abs(bench(mapped, camera) - truth).mean() < 0.01


def test_cached_maps_follow_an_animation():
    moving, lamp = menagerie(0), Lamp((0, 9, 4), 50)
    bench, looks = Bench(moving, Lighting(sky=0, lamp=lamp), (48, 32)), []

    def look(shot, surfaces):
        cached, fresh = (
            lit(shot, surfaces, cache=cache).read()[..., 0] + mapped(shot, surfaces, cache=cache).read()
            for cache in (True, False)
        )
        np.testing.assert_array_equal(cached, fresh)
        return passes.cascades(shot).pictures()["depth"].sum()

    for time in (0, 0.5, 1, 4):
        looks.append(bench(look, Camera((0, 6, 12), (0, 0, 0)), time=time))
    assert len(set(looks)) == 4
