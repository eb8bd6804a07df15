import numpy as np
import pytest
from shadow_scenes import DARK, Rig, is_open, mapped, matrices, scene_of, yard

from sandbox import Camera, Light, Lighting, passes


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
    rig = Rig(scene_of(boxes, lights=light), DARK)
    whole, shaded = rig(passes.lamplight)[..., 0], rig(lit)[..., 0]
    if light.kind == "directional":
        truth = is_open(boxes, rig.points, -np.array(light.direction))
    else:
        truth = is_open(boxes, rig.points, light.position - rig.points, 1)
    shadows, reached = rig(lambda shot, _: passes.lamp_shadows(shot)), whole > 1e-6
    assert 1 < shadows.maps.count <= 4 if maps == 4 else shadows.maps.count == maps
    errors = np.abs(shaded[reached] / whole[reached] - truth[reached])
    assert 0.05 < 1 - truth[reached].mean() and errors.mean() < 0.02 and np.quantile(errors, 0.9) < 1e-5


def test_the_brightest_lamps_in_view_get_maps_and_lamps_in_one_place_share_them():
    lights = [Light("point", power, (x, 3, 0)) for power, x in ((1, -2), (50, 0), (60, 0), (2, 2))]
    lights.append(Light("point", 1e6, (0, 5, 30), range=5))  # behind the camera
    rig = Rig(scene_of(yard(), lights=lights), DARK)
    shadows = rig(lambda shot, _: passes.lamp_shadows(shot, most=2))
    assert (
        rig.shot.lights.lamps.table[list(shadows.lamps), 4].tolist() == [60, 50] and shadows.maps.count == 6
    )
    np.testing.assert_array_equal(rig(lambda s, g: lit(s, g, most=0)), rig(passes.lamplight))


def test_only_touched_maps_are_drawn_again_and_the_picture_is_the_same():
    boxes = np.vstack([yard(), (5, 0.3, 5, 0.3, 0.3, 0.3), (-5, 0.001, 5, 0.001, 0.001, 0.001)])
    lights = [Light("spot", 9, (x, 4, 5), (0, -1, 0), 9, outer_angle=30) for x in (-5, 5)]
    rig = Rig(scene_of(boxes, lights=lights), Lighting(sky=0), policy="all")
    streamer, camera = rig.renderer.streamer, Camera((0, 9, 14), (0, 0, 3))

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
        return rig(look, camera)

    assert [after(9, *boxes[9]), rig(look, camera)] == [2, 0]
    assert after(9, 5.5, 0.3, 5, 0.3, 0.3, 0.3) == 1
    assert after(9, 5.5, 0.3, 5, 0.3, 0.3, 0.3) == 0
    assert after(9, 0, 0.3, 6, 0.3, 0.3, 0.3) == 1  # where it was
    assert after(9, 0, 0.3, 7, 0.3, 0.3, 0.3) == 0
    assert after(10, -5, 0.001, 5.5, 0.001, 0.001, 0.001) == 0  # too small to matter
    assert after(9, -5, 1, 5, 0.3, 0.3, 0.3) == 1
    streamer.remove([9])
    assert rig(look, camera) == 1
    streamer.add(0, matrices((5, 1, 5, 0.5, 0.5, 0.5)))
    assert rig(look, camera) >= 1


def test_what_is_moved_out_of_the_scenes_box_still_casts_and_takes_shadows():
    rig = Rig(scene_of(yard()), Lighting(sun=(0, 1, 0)), policy="all")
    rig(mapped)
    rig.renderer.streamer.move([1, 2], matrices([(90, 0, 0, 3, 0.1, 3), (90, 40, 0, 1, 1, 1)]))
    camera = Camera((90, 4, 6), (90, 0, 0))
    truth = rig(passes.traced_sun_shadow, camera)
    assert truth.mean() < 0.97 and np.abs(rig(mapped, camera) - truth).mean() < 0.01
