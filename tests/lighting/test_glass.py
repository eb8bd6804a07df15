"""Glass against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from light_scenes import (
    ALBEDO,
    DARK,
    FROM_ABOVE,
    WHITE_SKY,
    both_frames,
    box,
    floor,
    mean_colour,
    moved,
    picture,
    placed,
    quad,
    rectangle,
    render,
)

from kernels.launch import compile_listeners
from kernels.lighting.batch import MAX_PASSES
from sandbox import Camera, Lamp, Light, Lighting, Material, Mesh, Renderer, Scene, Texture

SHEET = Material(diffuse=1, roughness=0, transmission=1)
SOLID = replace(SHEET, solid=True)
TINT = np.array([0.9, 0.6, 0.3])
OVERHEAD_SUN = Lighting((0, 1, 0), np.pi, sky=0)


def fresnel(degrees, ior=1.5):
    inside, outside = np.arcsin(np.sin(np.radians(degrees) + 1e-9) / ior), np.radians(degrees) + 1e-9
    less, more = outside - inside, outside + inside
    return ((np.sin(less) / np.sin(more)) ** 2 + (np.tan(less) / np.tan(more)) ** 2) / 2


def slab_transmittance(degrees, ior=1.5):
    return (1 - fresnel(degrees, ior)) / (1 + fresnel(degrees, ior))


def pane(material, height, half=50):
    """Level, and facing up."""
    return quad(rectangle(-half, half, -half, half, height)[::-1], material)


def slab(material, height, depth):
    mesh = box(material, (50, depth / 2, 50))
    return Mesh(moved(mesh.positions, placed((0, height, 0))), mesh.triangles, material)


def looking_down(degrees, fov=0.5):
    return Camera((-4 * np.tan(np.radians(degrees)), 4, 0), (0, 0, 0), fov, up=(0, 0, -1))


GLOWING_FLOOR = pane(Material(diffuse=0, emission=1), 0)


@both_frames
@pytest.mark.parametrize(("degrees", "ior"), [(0, 1.5), (60, 1.5), (75, 2.4)])
@pytest.mark.parametrize("solid", [False, True])
def test_a_slab_passes_what_fresnel_leaves_with_no_bounce(solid, degrees, ior, frame):
    glass = slab(replace(SOLID, ior=ior), 1, 0.1) if solid else pane(replace(SHEET, ior=ior), 1)
    image = render(Scene([glass, GLOWING_FLOOR]), looking_down(degrees), DARK, frame=frame, bounces=0, spp=16)
    assert image.mean() == pytest.approx(slab_transmittance(degrees, ior), rel=0.01)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("solid", [False, True])
def test_a_solid_shifts_the_view_by_snells_law_and_a_sheet_does_not(solid, mirrored):
    """The floor glows from where the line of sight should meet it: that is half of the picture."""
    shift = solid * 0.5 * (1 - np.tan(np.arcsin(np.sin(np.pi / 4) / 1.5)))
    edge = quad(rectangle(-shift, 9, -9, 9, 0), Material(diffuse=0, emission=1))
    glass = slab(SOLID, 1, 0.5) if solid else pane(SHEET, 1)
    places = [np.eye(4), placed(scale=(-1 if mirrored else 1, 1, 1)), placed((0, 0, 500))]
    image = render(Scene([edge, glass], [0, 1, 1], places), looking_down(45), DARK, spp=16)
    assert image[:, :15].mean() < 0.01
    assert image[:, 17:].mean() == pytest.approx(slab_transmittance(45), rel=0.015)


def test_from_under_water_the_sky_fills_snells_window_only():
    water = Scene(pane(replace(SOLID, ior=1.33), 5))
    above = Lighting(sun_irradiance=0, sky=np.repeat([1.0, 0.0], 96).reshape(64, 1, 3))
    inside, outside = (
        render(water, looking, above, spp=8).mean()
        for looking in (Camera((0, 0, 0), (np.tan(np.radians(degrees)), 1, 0), 1) for degrees in (1, 50))
    )
    assert inside == pytest.approx(1.33**2 * (1 - fresnel(0, 1.33)), rel=0.005)
    assert outside < 0.01


@both_frames
@pytest.mark.parametrize(
    "material",
    [
        SHEET,
        SOLID,
        replace(SHEET, roughness=0.25),
        replace(SHEET, roughness=1),
        replace(SHEET, transmission=0.5, metallic=0.3, specular=0.04, roughness=0.2),
    ],
    ids=["sheet", "solid", "rough", "frosted", "mixed"],
)
def test_white_glass_vanishes_in_a_furnace(material, frame):
    sky, camera = Lighting(sun_irradiance=0, sky=np.ones((2, 4, 3))), Camera((3, 2, 4), (0, 0, 0), 15)
    image = render(Scene(box(material)), camera, sky, frame=frame, bounces=40, spp=32)
    assert image.mean() == pytest.approx(1, rel=0.015)


@pytest.mark.parametrize("source", ["sun", "lamp", "light", "emitter", "sky map", "sky"])
def test_every_source_lights_a_floor_through_sheets_just_once(source):
    """At an index of 1 they reflect nothing, so they only tint."""
    lighting = {
        "sun": OVERHEAD_SUN,
        "lamp": replace(DARK, lamp=Lamp((0, 3, 0), 5, 0.1)),
        "sky map": replace(DARK, sky=np.random.default_rng(0).random((4, 8, 3))),
        "sky": WHITE_SKY,
    }.get(source, DARK)
    meshes = [floor(), *[pane(Material(diffuse=0, emission=2), 3, 2)] * (source == "emitter")]
    lights = [Light(position=(0, 3, 0))] * (source == "light")
    panes = [pane(replace(SHEET, diffuse=TINT, ior=1, roughness=0.2), height, 500) for height in (1, 2)]
    bare, glazed = (
        picture(Scene(meshes + extra, lights=lights), FROM_ABOVE, lighting, bounces=0, spp=16)
        for extra in ([], panes)
    )
    np.testing.assert_allclose(mean_colour(glazed.linear), mean_colour(bare.linear) * TINT**2, rtol=0.01)
    assert not glazed.channel("indirect").linear.any()


@pytest.mark.parametrize("solid", [False, True])
def test_the_sun_shines_straight_through_clear_glass_with_no_noise(solid):
    glass = slab(SOLID, 1, 0.2) if solid else pane(SHEET, 1)
    image = render(
        Scene([floor(), glass]), FROM_ABOVE, replace(OVERHEAD_SUN, sun=(1, 1, 0)), bounces=0, spp=1
    )
    passed = (1 - fresnel(45)) ** 2 if solid else slab_transmittance(45)
    np.testing.assert_allclose(image / ALBEDO, passed * np.sqrt(0.5), rtol=0.003)


def test_frosted_glass_spreads_the_sun_and_keeps_its_light():
    frosted = replace(SHEET, roughness=0.6)
    image = render(Scene([floor(), pane(frosted, 1)]), FROM_ABOVE, OVERHEAD_SUN, bounces=0)
    assert (image / ALBEDO).mean() == pytest.approx(slab_transmittance(0), rel=0.1)
    small = render(Scene([floor(), pane(frosted, 1, 0.2)]), FROM_ABOVE, OVERHEAD_SUN, bounces=0)
    assert 0.02 < (small / ALBEDO)[14:18, 14:18].mean() < 0.3


def test_a_texture_says_where_light_passes():
    half_clear = Texture(np.array([[0, 255]], np.uint8), nearest=True)
    window = quad(rectangle(-2, 2, -2, 2, 1), replace(SHEET, transmission_texture=half_clear))
    image = render(Scene([floor(), window]), FROM_ABOVE, OVERHEAD_SUN, bounces=0, spp=1) / ALBEDO
    assert not image[:, :15].any()
    np.testing.assert_allclose(image[:, 17:], slab_transmittance(0), rtol=0.003)


def test_beyond_the_cap_glass_uses_up_bounces():
    def seen(count, bounces):
        panes = [pane(replace(SHEET, ior=1), 1 + 0.1 * i) for i in range(count)]
        return render(Scene([*panes, GLOWING_FLOOR]), looking_down(0), DARK, bounces=bounces, spp=4).mean()

    assert seen(MAX_PASSES + 1, 0) == pytest.approx(1, rel=0.01)
    assert seen(MAX_PASSES + 2, 0) == 0
    assert seen(MAX_PASSES + 2, 1) == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    "material",
    [SHEET, SOLID, Material(diffuse=0.9, metallic=1, roughness=0)],
    ids=["sheet", "solid", "mirror"],
)
def test_the_denoiser_keeps_what_is_seen_in_glass_and_mirrors_sharp(material):
    """A painting in the shade, where the light is noisy."""
    pixels = np.random.default_rng(0).integers(100, 256, (48, 48, 3), np.uint8)
    painted = pane(
        Material(diffuse_texture=Texture(pixels, nearest=True)), 2.5 if material.metallic else 0, 3
    )
    shade = pane(Material(diffuse=0), 3, 3)
    between = slab(material, 1, 0.1) if material.solid else pane(material, 1, 1.5)
    view = Scene([between, painted, shade]), Camera((0, 2, 0), (0, 0, 0), 40), WHITE_SKY
    truth = render(*view, spp=128, bounces=1)
    raw, denoised = (render(*view, spp=8, bounces=1, denoise=on) for on in (False, True))
    assert np.abs(denoised - truth).mean() < 0.6 * np.abs(raw - truth).mean()
    assert np.diff(denoised, axis=0).std() == pytest.approx(np.diff(truth, axis=0).std(), rel=0.1)


def test_a_second_scene_with_glass_and_lights_compiles_nothing():
    Renderer(Scene([floor(), pane(SHEET, 0.2)]), size=(8, 8), spp=1).render(FROM_ABOVE)
    compiled = []
    compile_listeners.append(compiled.append)
    try:
        lights = [Light(position=(i, 2, 0)) for i in range(30)]
        other = Scene([floor(Material(unlit=True)), slab(SOLID, 0.2, 0.1)], lights=lights)
        Renderer(other, size=(16, 8), spp=1).render(FROM_ABOVE)
    finally:
        compile_listeners.remove(compiled.append)
    assert not compiled
