"""What MTL statements become, as different exporters write them."""

import os

import numpy as np
import pytest
from PIL import Image

from sandbox.errors import InputError, SceneWarning
from sandbox.formats import load

BLENDER = "# Blender 4.1.0 MTL File: 'None'\n"
FACE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    images = {
        "rgb": [[[200, 100, 50]] * 2],
        "leaf": [[[0, 200, 0, 255], [0, 200, 0, 0]]],
        "zero alpha": [[[9, 9, 9, 0]] * 2],
        "faint": [[[9, 9, 9, 60]] * 2],
        "same": [[255, 0]],
        "other": [[10, 240]],
        "normals": [[[120, 130, 250]] * 2],
        "ramp": np.add.outer(np.arange(8), np.arange(8)) * 16,
    }
    for name, pixels in images.items():
        Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / f"{name}.png")

    def read(statements, header="", name="m"):
        (tmp_path / "scene.mtl").write_text(f"{header}newmtl {name}\n" + statements.replace("; ", "\n"))
        (tmp_path / "scene.obj").write_text(f"mtllib scene.mtl\nusemtl {name}\n{FACE}")
        return load(tmp_path / "scene.obj").materials[0]

    return read


@pytest.mark.parametrize(
    ("header", "statements", "specular", "roughness", "metallic"),
    [
        ("", "Kd 0.5; Ns 100", 0, 1, 0),
        ("", "Kd 0.5; Ks 0 0 0; Ns 100; illum 2", 0, 1, 0),
        ("", "Kd 0.5; Ks 0.3; Ns 100; illum 1", 0, 1, 0),
        ("", "Kd 0.5; Ks 0.3; Ns 30", 0.3, 0.5, 0),
        ("", "Kd 0.8; Ks 1; Ns 30", 0.08, 0.5, 0),
        ("", "Kd 0.1; Ks 0.5; Ns 30; illum 4", 0.04, 0.5, 0),
        ("", "Kd 0.4; Ks 0.4; Ns 0", 0.032, 1, 0),
        ("", "Kd 0.01; Ks 0.95; Ns 1000; illum 5", 0.95, 0, 0),
        ("", "Kd 0.8; Ks 1; Ns 30; illum 7", 0.08, 0.5, 0),
        ("", "Pr 0.2; Ns 30", 0.04, 0.2, 0),
        ("", "Pm 1", 0.04, 0.5, 1),
        (BLENDER, "Kd 0.1; Ka 1 1 1; Ks 0.25; Ns 360; illum 2", 0.02, 0.4, 0),
        (BLENDER, "Ka 0.9 0.9 0.9; Ks 0.5; Ns 250; illum 3", 0.04, 0.5, 0.9),
    ],
)
def test_gloss(read, header, statements, specular, roughness, metallic):
    material = read(statements, header)
    assert material.specular == pytest.approx((specular,) * 3)
    assert (material.roughness, material.metallic) == pytest.approx((roughness, metallic))
    assert material.two_sided


@pytest.mark.parametrize(
    ("statements", "opacity", "mode"),
    [
        ("d 1; Tr 1", 1, "opaque"),
        ("Tr 1", 1, "opaque"),
        ("Tr 0.25", 0.75, "blend"),
        ("d 0.75; Tr 0.5", 0.75, "blend"),
        ("d -halo 0.5", 0.5, "blend"),
        ("map_Kd rgb.png", 1, "opaque"),
        ("map_Kd rgb.png; map_d rgb.png", 1, "opaque"),
        ("map_Kd leaf.png", 1, "mask"),
        ("map_Kd zero alpha.png", 1, "opaque"),
        ("map_Kd faint.png", 1, "blend"),
        ("map_d same.png", 1, "mask"),
    ],
)
def test_opacity(read, statements, opacity, mode):
    material = read(statements)
    assert (material.opacity, material.alpha_mode) == (opacity, mode)


@pytest.mark.parametrize(
    ("statements", "alpha"),
    [
        ("map_Kd leaf.png; map_d leaf.png", [255, 0]),
        ("map_Kd faint.png; map_d faint.png", [60, 60]),
        ("map_Kd leaf.png; map_d same.png", [255, 0]),
        ("map_Kd leaf.png; map_d other.png", [10, 240]),
        ("map_Kd rgb.png; map_d leaf.png", [255, 0]),
        ("map_Kd rgb.png; map_d -imfchan g rgb.png", [100, 100]),
        ("map_Kd zero alpha.png; d 0.5", [255, 255]),
        ("map_Kd zero alpha.png; map_d zero alpha.png", [255, 255]),
    ],
)
def test_alpha_counts_once(read, statements, alpha):
    material = read(statements)
    mask = material.opacity_texture.pixels[0, :, 0] / 255 if material.opacity_texture else 1
    assert material.diffuse_texture.pixels[0, :, 3] * mask == pytest.approx(alpha)


@pytest.mark.parametrize(("factor", "value"), [("", 1), ("Kd 0 0 0; Ke 0; ", 1), ("Kd 0.5; Ke 0.5; ", 0.5)])
def test_a_texture_is_never_multiplied_by_black(read, factor, value):
    material = read(f"{factor}map_Kd rgb.png; map_Ke rgb.png")
    assert material.diffuse == material.emission == (value,) * 3
    assert material.diffuse_texture.pixels is material.emission_texture.pixels


def test_texture_options_apply_before_v_is_flipped(read):
    texture = read("map_Kd -blendu off -s 2 3 -clamp on zero alpha.png -o 0.1 0.2 0").diffuse_texture
    u, v = 0.3, 0.4
    assert np.reshape(texture.uv_transform, (2, 3)) @ (u, 1 - v, 1) == pytest.approx([0.7, 1 - 1.4])
    assert texture.wrap == ("clamp", "clamp")


@pytest.mark.parametrize("keyword", ["norm", "bump", "map_Bump"])
def test_normal_maps_are_kept(read, keyword):
    material = read(f"{keyword} -bm 0.5 normals.png")
    assert material.normal_texture.pixels[0, 0].tolist() == [120, 130, 250, 255]
    assert material.normal_scale == 0.5


def test_a_height_map_gives_normals_that_lean_downhill(read):
    normal = read("bump ramp.png").normal_texture.pixels[4, 4, :3] / 127.5 - 1
    slope = 4 * 16 / 255  # rising to the right and to the bottom
    assert normal / normal[2] == pytest.approx([-slope, slope, 1], abs=0.01)


@pytest.mark.parametrize(("header", "maps"), [("", ("map_Pr", "map_Pm")), (BLENDER, ("map_Ns", "map_refl"))])
def test_roughness_and_metallic_maps_are_packed(read, header, maps):
    material = read("{} ramp.png; {} other.png".format(*maps), header)
    assert material.metal_rough_texture.pixels[0, [1, 7], 1:3].tolist() == [[16, 10], [112, 240]]
    assert material.roughness == material.metallic == 1


def test_names_may_hold_a_hash_and_spaces(read):
    material = read("KD 0.25 0.25 0.25#grey", name="Material #25 # from 3ds Max")
    assert (material.name, material.diffuse) == ("Material #25", (0.25,) * 3)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("d 0", "invisible"),
        ("Kd 255 255 255", "above 1"),
        ("Kd spectral paint.rfl", "spectral"),
        ("map_Kd scene.obj", "not an image"),
        ("map_Kd .", "not found"),
    ],
)
def test_doubtful_statements_are_reported(read, statement, message):
    with pytest.warns(SceneWarning, match=f"scene.mtl, line 2: .*{message}"):
        material = read(statement)
    assert (material.opacity, material.diffuse_texture) == (1, None)


@pytest.mark.parametrize(
    "statement", ["Kd 0,5 0,5 0,5", "Kd 1 1", "Ke nan", "d", "Kd0.5 0.5 0.5", "map_Kd -s 0,5 rgb.png"]
)
def test_broken_statements_are_refused(read, statement):
    with pytest.raises(InputError, match=r"scene\.mtl, line 2: "):
        read(statement)


def test_an_absolute_texture_path_is_followed(read, tmp_path, tmp_path_factory):
    moved = (tmp_path / "rgb.png").rename(tmp_path_factory.mktemp("elsewhere") / "rgb.png")
    assert read(f"map_Kd {moved}").diffuse_texture.name == moved.as_posix()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_not_opened_as_a_texture(read, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    with pytest.warns(SceneWarning, match=r"pipe\.png"):
        assert read("map_Kd pipe.png").diffuse_texture is None


def test_the_first_library_wins_and_the_namesake_fills_gaps(tmp_path):
    for name, text in {
        "a b": "newmtl x\nKd 0.1",
        "c": "newmtl x\nKd 0.2",
        "scene": "newmtl y\nKd 0.3",
    }.items():
        (tmp_path / f"{name}.mtl").write_text(text)
    (tmp_path / "scene.obj").write_text(f"mtllib a\\ b.mtl c.mtl\nusemtl x\n{FACE}usemtl y\n{FACE}")
    with pytest.warns(SceneWarning, match=r"'y' is taken from scene\.mtl"):
        assert [m.diffuse[0] for m in load(tmp_path / "scene.obj").materials] == [0.1, 0.3]


@pytest.mark.parametrize(
    ("header", "statements", "transmission", "tint", "ior", "solid"),
    [
        ("", "Kd 0.01; Ks 0.3; Tf 0.1 0.1 0.1; Ni 1.33; illum 7", 1, (1, 1, 1), 1.33, True),
        ("", "Kd 0; Ks 1; Tf 0.2 0.9 0.4; Ni 1.6; d 1; illum 6", 1, (0.2, 0.9, 0.4), 1.6, True),
        ("", "Kd 0; Ks 1; Tf 1 1 1; Ni 1.6; d 1; illum 7", 1, (1, 1, 1), 1.6, True),
        ("", "Kd 1; Ks 1; Ni 99; d 0; illum 7", 1, (1, 1, 1), 10, True),
        ("", "Kd 1 0 0; Ks 0.5; Tf 0.2 0.2 0.2; Ni 1; illum 4", 0.8, (1, 0.8, 0.8), 1.5, False),
        ("", "Kd 1 0 0; Ks 0.5; d 0.7; Tr 0.3; Tf 0.7 0.7 0.7; illum 4", 0.3, (1, 0.3, 0.3), 1.5, False),
        ("", "Kd 0; Ks 0.5; Tr 0.9; illum 9", 0.9, (0.9, 0.9, 0.9), 1.5, False),
        (BLENDER, "Kd 1 1 0; Ks 0.5; Ni 1.45; d 1; illum 2; Pr 0; Tf 1 1 1", 1, (1, 1, 0), 1.45, True),
    ],
)
def test_glass(read, header, statements, transmission, tint, ior, solid):
    material = read(statements, header)
    assert (material.transmission, *material.diffuse) == pytest.approx((transmission, *tint))
    assert (material.ior, material.solid, material.alpha_mode, material.opacity) == (ior, solid, "opaque", 1)
    assert material.specular == pytest.approx((((ior - 1) / (ior + 1)) ** 2,) * 3)


@pytest.mark.parametrize(
    ("header", "statements", "opacity"),
    [
        ("", "Ks 0.5; Tf 1 1 1; Ni 1; illum 4", 1),
        ("", "Ks 0.5; Tf 0 0 0; Ni 1.5; illum 4", 1),
        ("", "Ks 0.5; Tf 0.5 0.5 0.5; d 1; illum 4", 1),
        ("", "Ks 0.5; Tf 0.3 0.3 0.3; Ni 1.5; d 0.3; illum 2", 0.3),
        ("", "Ks 1; illum 7", 1),
        ("", "Ks 1; Tf 1 1 1; Ni 1.5; d 1; illum 7", 1),
        ("", "Tf 0.1 0.1 0.1; Ni 1.5; illum 7", 1),
        ("", "Ks 0.5; d 0.5; illum 4; map_Kd rgb.png", 0.5),
        ("", "Ks 0.5; Ni 1.5; illum 6; map_d same.png", 1),
        (BLENDER, "Ks 0.5; Ni 1.45; d 1; illum 2", 1),
        (BLENDER, "Ks 0.5; Ni 1.45; d 0.4; illum 9", 0.4),
        (BLENDER, "Ks 0.5; Ni 1.45; d 0.4; illum 6", 0.4),
    ],
)
def test_what_is_not_glass(read, header, statements, opacity):
    material = read(f"Kd 0.6; {statements}", header)
    assert (material.transmission, material.diffuse, material.opacity) == (0, (0.6, 0.6, 0.6), opacity)


@pytest.mark.parametrize("name", ["Mirror", "Sphere", "Water"])
def test_the_cornell_boxes_agree_with_their_glbs(assets, name):
    box = assets / "scenes/interior/cornell" / f"CornellBox-{name}.obj"
    from_glb = {material.name: material for material in load(box.with_suffix(".glb")).materials}
    for ours in load(box).materials:
        theirs = from_glb[ours.name]
        assert (ours.transmission, ours.roughness) == (theirs.transmission, theirs.roughness)
        assert (ours.specular if theirs.metallic else ours.diffuse) == pytest.approx(theirs.diffuse)


def test_huge_options_stay_within_float32(read):
    material = read("bump -bm 1e308 -s -1e308 normals.png")
    assert (material.normal_scale, material.normal_texture.uv_transform[0]) == (1e30, -1e30)
