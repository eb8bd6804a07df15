"""Unlit surfaces show their colour, and take no part in light but to block it."""

from dataclasses import replace

import numpy as np
from light_scenes import ALBEDO, DARK, FROM_ABOVE, both_frames, floor, picture, quad, rectangle, render

from sandbox import Lighting, Material, Scene, Texture

UNLIT = Material(diffuse=ALBEDO, unlit=True, metallic=1, emission=5)


@both_frames
def test_it_shows_its_colour_under_any_light(frame):
    red_off = Texture(np.uint8([[[0, 255, 255]]]))
    scene = Scene(floor(replace(UNLIT, diffuse_texture=red_off), colours=np.full((4, 3), 0.5)))
    for lighting in (Lighting(), replace(DARK, emission=0)):
        image = render(scene, FROM_ABOVE, lighting, frame=frame, spp=1, denoise=True)
        np.testing.assert_allclose(image - ALBEDO * (0, 0.5, 0.5), 0, atol=1e-4)


@both_frames
def test_it_casts_a_shadow_and_lights_nothing(frame):
    scene = Scene([floor(), quad(rectangle(-2, 2, -2, 2, 1), UNLIT)])
    assert not render(scene, FROM_ABOVE, Lighting((0, 1, 0), sky=0), frame=frame, spp=4).any()


def test_it_shows_in_a_mirror_and_through_glass():
    mirror = floor(Material(diffuse=1, metallic=1, roughness=0))
    pane = quad(rectangle(-4, 4, -4, 4, 1), Material(diffuse=1, roughness=0, transmission=1, ior=1))
    image = render(Scene([mirror, pane, quad(rectangle(-9, 9, -9, 9, 2), UNLIT)]), FROM_ABOVE, DARK, spp=4)
    np.testing.assert_allclose(image.mean(axis=(0, 1)), ALBEDO, rtol=0.01)


def test_the_mask_tells_glass_and_unlit():
    for material, mask in [(UNLIT, 1 + 32), (Material(transmission=0.5), 1 + 16)]:
        assert (picture(Scene(floor(material)), FROM_ABOVE, DARK, spp=1).channel("mask").linear == mask).all()
