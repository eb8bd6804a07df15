"""Glass and punctual lights in a small set, against Mitsuba's plug-ins for them."""

from dataclasses import replace

import numpy as np
import pytest
from light_scenes import DARK, blocks, box, floor, moved, placed, quad, rectangle, render

from sandbox import Camera, Light, Material, Mesh, Scene

mi = pytest.importorskip("mitsuba")

SIZE, SPP, BOUNCES = (128, 128), 8, 24
CAMERA = Camera((0.5, 2, 3.5), (0, 0.5, 0), 35)
PANEL = quad(rectangle(-2, 2, -2, 2, 3), Material(diffuse=0, emission=3, two_sided=False))
CLEAR = Material(diffuse=1, roughness=0, transmission=1, ior=1.5)
INDICES = {"int_ior": 1.5, "ext_ior": 1.0}
GLASSES = {
    "dielectric": (replace(CLEAR, solid=True), INDICES),
    "thindielectric": (CLEAR, INDICES),
    "roughdielectric": (
        replace(CLEAR, solid=True, roughness=0.45),
        INDICES | {"distribution": "ggx", "alpha": 0.45**2},
    ),
}
# Mitsuba's spot fades by another curve, so this one has a hard edge.
LIGHTS = [
    Light("point", 5, (1, 2.5, 1)),
    Light("spot", 9, (1, 3, 1), (-1, -3, -0.8), inner_angle=25, outer_angle=25),
    Light("directional", 2, direction=(-1, -2, -0.5)),
]


def cube(material):
    mesh = box(material)
    return Mesh(moved(mesh.positions, placed((0, 0.7, 0), 0.55, (0, 25, 0))), mesh.triangles, material)


def peer_picture(meshes, cube_bsdf, **emitters):
    from benchmarks.mitsuba_peer import mesh_of

    mi.set_variant("scalar_rgb")
    parts = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": BOUNCES + 2},
        "sensor": {
            "type": "perspective",
            "fov": CAMERA.fov,
            "to_world": mi.ScalarTransform4f().look_at(list(CAMERA.eye), list(CAMERA.target), [0, 1, 0]),
            "film": {"type": "hdrfilm", "width": SIZE[0], "height": SIZE[1], "rfilter": {"type": "box"}},
        },
    }
    for index, mesh in enumerate(meshes):
        material = mesh.materials[0]
        own = {"bsdf": {"type": "diffuse", "reflectance": {"type": "rgb", "value": list(material.diffuse)}}}
        if material.transmission:
            own["bsdf"] = cube_bsdf
        if any(material.emission):
            own["emitter"] = {"type": "area", "radiance": {"type": "rgb", "value": list(material.emission)}}
        parts[f"mesh{index}"] = mesh_of(mesh.positions, mesh.triangles, **own)
    return np.array(mi.render(mi.load_dict(parts | emitters), spp=4 * SPP), float)


def assert_alike(scene, theirs):
    ours = render(scene, CAMERA, DARK, size=SIZE, spp=SPP, bounces=BOUNCES)
    apart = np.abs(blocks(ours - theirs, 32)).max() / theirs.mean()
    print(f"mean {ours.mean() / theirs.mean() - 1:+.2%}, worst block {apart:.1%}")
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.01)
    assert apart < 0.06


@pytest.mark.parametrize("name", GLASSES)
def test_a_glass_cube_under_a_panel(name):
    material, settings = GLASSES[name]
    meshes = [floor(), cube(material), PANEL]
    assert_alike(Scene(meshes), peer_picture(meshes, {"type": name} | settings))


@pytest.mark.parametrize("light", LIGHTS, ids=lambda light: light.kind)
def test_a_matt_cube_under_a_light(light):
    mi.set_variant("scalar_rgb")
    strength = {"type": "rgb", "value": list(light.intensity)}
    pose = mi.ScalarTransform4f().look_at(
        list(light.position), list(np.add(light.position, light.direction)), [0, 0, 1]
    )
    emitter = {
        "type": light.kind,
        "to_world": pose,
        "irradiance" if light.kind == "directional" else "intensity": strength,
    }
    if light.kind == "spot":
        emitter |= {"cutoff_angle": light.outer_angle, "beam_width": light.outer_angle - 0.01}
    meshes = [floor(), cube(Material())]
    assert_alike(Scene(meshes, lights=light), peer_picture(meshes, None, light=emitter))
