import numpy as np
import pytest
from scipy.ndimage import maximum_filter, minimum_filter

import sandbox
from kernels.arrays import Array
from kernels.launch import compile_listeners, kernel
from kernels.runtime import vec3
from kernels.shadows.sun import SunMaps, sun_visibility
from sandbox import Camera, Lighting, Material, Mesh, Scene, passes
from tests.passes.shadow_scenes import (
    CAMERA,
    DARK,
    MATT,
    SUN,
    Bench,
    cube,
    is_open,
    mapped,
    matrices,
    scene_of,
    yard,
)


def is_plain(image, side=5):
    return minimum_filter(image, side) == maximum_filter(image, side)


@pytest.mark.parametrize(
    ("seed", "half", "sun"),
    [(0, 8, SUN.sun), (1, 1000, (-1, 0.25, 0.2)), (2, 60, (0, 1, 0)), (3, 8, (0.3, 0.5, -1))],
)
def test_maps_and_rays_agree_with_slabs(seed, half, sun):
    boxes = yard(seed, half)
    bench = Bench(scene_of(boxes), Lighting(sun=sun))
    traced, shadow = bench(passes.traced_sun_shadow), bench(mapped)
    faces_sun = bench.picture.channel("normal").linear @ sun > 1e-3
    truth = (is_open(boxes, bench.points, np.array(sun)) & faces_sun) | ~bench.seen
    assert 0.02 < 1 - truth.mean() < 0.8 and (traced != truth).mean() < 0.002
    assert np.abs(shadow - truth).mean() < 0.02
    assert (np.abs(shadow - truth)[is_plain(truth)] > 0.05).mean() < 0.01


@kernel
def look_up(sun: SunMaps, points: Array, count: int, visible: Array) -> None:
    for i in range(count):
        visible[i] = sun_visibility(sun, points[i], vec3(0.0), 0.0)


def in_the_air(bench, maps, points):
    visible = Array(len(points))
    look_up(maps, Array.of(points - bench.shot.scene.origin), len(points), visible)
    return visible.read()


def test_points_in_the_air_are_shaded_and_edges_hold_still_as_the_camera_moves():
    boxes, points = yard(0, 30), np.random.default_rng(0).uniform((-2, 0.01, 0), (2, 1, 4), (4000, 3))
    bench, looks, redrawn = Bench(scene_of(boxes)), [], []
    for step in range(12):
        camera = Camera((0.1 * step, 2, 3), (0.13 * step, 0, 2), 50)
        maps = bench(lambda shot, _: passes.cascades(shot), camera)
        looks.append(in_the_air(bench, maps, np.clip(points * 0.5 + (0.5, 0, 1), -9, 9)))
        redrawn.append(maps.redrawn)
    assert redrawn[0] == 4 and 1 <= sum(redrawn[1:]) <= 12
    assert ((looks[0] > 0.1) & (looks[0] < 0.9)).sum() > 10 and np.ptp(looks, axis=0).max() < 0.01
    far = np.vstack([points, (1e6, -1e6, 0), (0, 500, 0)])
    assert np.abs(in_the_air(bench, maps, far) - is_open(boxes, far, np.array(SUN.sun))).mean() < 0.02


@pytest.mark.parametrize("shadow", [mapped, passes.traced_sun_shadow])
@pytest.mark.parametrize(
    ("roof", "light"),
    [
        (Material(transmission=1), 1),
        (Material(two_sided=False), 0),
        (Material(alpha_mode="mask", opacity=0.1), 1),
        (Material(alpha_mode="blend", opacity=0.3), 0.7),
    ],
)
def test_what_a_roof_lets_through(shadow, roof, light):
    sheet = Mesh([(-9, 3, -9), (9, 3, -9), (9, 3, 9), (-9, 3, 9)], [(0, 1, 2), (0, 2, 3)], roof)  # faces down
    bench = Bench(Scene([cube(MATT), sheet], None, [matrices(yard()[0])[0], np.eye(4)]))
    assert bench(shadow, Camera((0, 2, 0), (0, 0, 0), 90)).mean() == pytest.approx(light, abs=0.03)


def soft(count=4, **options):
    return lambda shot, g: passes.sun_shadow(
        shot, g, passes.variance_shadows(shot, passes.cascades(shot, count=count), **options)
    )


def test_variance_edges_widen_with_the_blur_and_bleeding_is_bounded():
    # One roof's edge crosses the view. In the second scene a lower roof covers all of it.
    floor, upper, lower = (0, -0.1, 0, 4, 0.1, 4), (-2, 3, 0, 2, 0.01, 4), (0, 1.5, 0, 4, 0.01, 4)
    camera, noon = Camera((0, 1, 0), (0, 0, 0), 20), Lighting(sun=(0, 1, 0))
    bench = Bench(scene_of([floor, upper]), noon, (200, 50))
    widths = []
    for softness in (4, 8):
        row = bench(soft(softness=softness, bleeding=0), camera)[25]
        assert row[0] < 0.01 and row[-1] > 0.99 and np.diff(row).min() > -0.01
        texel = bench(lambda shot, _: passes.cascades(shot), camera).maps.rows.read()[0, 3]
        low, high = np.interp([0.1587, 0.8413], row, bench.points[25, :, 0])
        widths.append((high - low) / 2 / texel)
    np.testing.assert_allclose(widths, [4, 8], rtol=0.12)

    # With a share p of the lower roof showing, Chebyshev's bound is p (1 - p) / (p (1 - p) + (2 - p)^2).
    bench = Bench(scene_of([floor, upper, lower]), noon, (200, 50))
    assert bench(soft(1, softness=8, bleeding=0), camera).max() == pytest.approx(1 / 9, abs=0.01)
    assert bench(soft(1, softness=8), camera).max() == 0


def test_variance_shadows_hold_far_along_a_low_sun():
    boxes = [(0, -0.1, 0, 6, 0.1, 200), (0, 2, -150, 2, 2, 0.5)]
    bench, camera = Bench(scene_of(boxes), Lighting(sun=(0, 0.05, -1))), Camera((0, 3, 0), (0, 0, -110), 3)
    truth = bench(passes.traced_sun_shadow, camera)
    inside = (truth == 0) & is_plain(truth) & (bench.points[..., 1] < 0.01)
    assert inside.sum() > 100 and bench(soft(), camera)[inside].max() < 0.05


def test_contact_shadows_restore_what_a_coarse_map_loses_and_leave_open_ground_alone():
    boxes = [(0, -0.1, 0, 500, 0.1, 500), *[(x / 5, 0.015, 0, 0.03, 0.015, 0.015) for x in range(-3, 4)]]
    bench, camera = (
        Bench(scene_of(boxes), Lighting(sun=(0.1, 0.7, -1)), (320, 60)),
        Camera((0, 2, 3), (0, 0, 0), 5),
    )
    truth, coarse = bench(passes.traced_sun_shadow, camera), bench(lambda s, g: mapped(s, g, count=1), camera)
    mended = bench(lambda s, g: passes.contact_shadows(s, g, mapped(s, g, count=1), thickness=0.01), camera)
    lost = (truth == 0) & (coarse == 1)
    assert lost.sum() > 200 and mended[lost].mean() < 0.25 and mended[truth == 1].mean() > 0.995
    bare = Bench(scene_of(boxes[:1]), Lighting(sun=(0.3, 0.05, -1)))
    assert bare(passes.contact_shadows, Camera((0, 1, 0), (0, 0, -9))).min() == 1


def test_without_a_sun_nothing_is_drawn_or_compiled():
    def all_of_them(shot, g):
        shadow = passes.contact_shadows(shot, g, soft()(shot, g))
        lamps = passes.lamplight(shot, g, passes.lamp_shadows(shot), passes.light_table(shot))
        light = passes.subsurface(shot, passes.sunlight(shot, g, shadow), g)
        return lamps.read() + light.read() + passes.traced_sun_shadow(shot, g).read()[..., None]

    bench, compiled = Bench(scene_of(yard()), DARK), []
    bench(passes.depth)
    compile_listeners.append(compiled.append)
    try:
        assert not bench(all_of_them).any() and not compiled and not bench.shot.kept.scene_bytes
    finally:
        compile_listeners.pop()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e4])
def test_the_scale_of_a_scene_and_a_picture_of_one_pixel_do_not_matter(scale):
    boxes = np.array([(0, -0.1, 0, 4, 0.1, 4), (0, 1, 0, 1, 0.1, 1)]) * scale
    bench = Bench(scene_of(boxes), Lighting(sun=(0, 1, 0)), (1, 1))
    for look in (mapped, soft()):
        seen = [bench(look, Camera((0, 0.5 * scale, 3 * scale), (x * scale, 0, 0)))[0, 0] for x in (0, 2)]
        np.testing.assert_allclose(seen, [0, 1], atol=0.01)
    for maps in bench(lambda s, _: (k := passes.cascades(s), passes.variance_shadows(s, k))):
        assert all(0 <= image.min() < image.max() <= 1 for image in maps.pictures().values())


@pytest.mark.parametrize(
    ("look", "message"),
    [
        (lambda s, g: passes.cascades(s, size=3), "size"),
        (lambda s, g: passes.cascades(s, count=0), "count"),
        (lambda s, g: passes.sun_shadow(s, g, None), "what the cascades pass gives"),
        (lambda s, g: passes.variance_shadows(s, passes.cascades(s, size=64), softness=20), "at least"),
        (lambda s, g: passes.contact_shadows(s, g, passes.Buffer.of_size(2, 2, 1)), "must be 96 x 64"),
        (lambda s, g: passes.sunlight(s, g, passes.cascades(s)), "must be a Buffer"),
        (lambda s, g: passes.lamplight(s, g, passes.cascades(s)), "what the lamp_shadows pass gives"),
        (lambda s, g: passes.lamp_shadows(s, most=-1), "most"),
    ],
)
def test_mistakes_are_named(look, message):
    with pytest.raises(sandbox.InputError, match=message):
        Bench(scene_of(yard()))(look, CAMERA)
