import pickle
from dataclasses import replace

import numpy as np
import pytest
from lod_shapes import SQUARE, atlas_material, quad_triangles

import sandbox
from sandbox import InputError, Material, Mesh, Scene
from sandbox.scene.tags import tags_of


def quads(widths=(1,), materials=None, ids=None, halves=None, name=""):
    """Squares that show the solid (0) or the holed (1) half of the atlas."""
    positions = np.concatenate([np.c_[SQUARE * width, np.zeros(4)] for width in widths])
    uvs = None if halves is None else np.concatenate([(SQUARE + np.array([h, 0])) * (0.5, 1) for h in halves])
    ids = None if ids is None else np.repeat(ids, 2)
    return Mesh(positions, quad_triangles(len(widths)), materials or Material(), ids, uvs=uvs, name=name)


def named(*names, **more):
    return Scene(quads(), [0] * len(names), instance_names=names, **more)


def test_tags_are_read_only_copies_that_survive_a_transform_and_a_pickle():
    mask = np.array([True, False])
    scene = named("a", "b", tags={"mine": mask})
    mask[1] = True
    for copy in (scene, scene.transformed(np.diag([2, 2, 2, 1])), pickle.loads(pickle.dumps(scene))):
        assert copy.tags["mine"].tolist() == [True, False]
    with pytest.raises(ValueError, match="read-only"):
        scene.tags["mine"][0] = False
    with pytest.raises(TypeError):
        scene.tags["other"] = mask


@pytest.mark.parametrize(
    "tags", [{"a": [True]}, {"a": [0, 1]}, {"a": [[True], []]}, {3: [True, True]}, ["a"]]
)
def test_bad_tags_are_refused(tags):
    with pytest.raises(InputError, match="tag"):
        named("a", "b", tags=tags)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("street", set()),
        ("Background", set()),
        ("rocket", set()),
        ("seat", set()),
        ("OakTree_012", {"foliage"}),
        ("TREES.001", {"foliage"}),
        ("bushes", {"foliage"}),
        ("SMRock2", {"rock"}),
        ("StreetLamp", {"lamp"}),
        ("my-terrain", {"terrain"}),
        ("Stone_Wall", {"building"}),
    ],
)
def test_names_match_as_whole_words(name, expected):
    for scene in (named(name), Scene(quads(name=name), None, None, ["x"]), Scene(quads([1], Material(name)))):
        assert {tag for tag, mask in tags_of(scene).items() if mask[0]} == expected


def test_own_tags_switch_off_the_default_patterns_but_not_given_ones():
    scene = named("tree_12", "tree_13", "rock", tags={"mine": [False, False, True]})
    assert {tag for tag, mask in tags_of(scene).items() if mask.any()} == {"mine"}
    tags = tags_of(scene, {"mine": ["tree_12", "nothing"], "any": r"tree_\d+"})
    assert tags["mine"].tolist() == [True, False, True]
    assert tags["any"].tolist() == [True, True, False]


@pytest.mark.parametrize("patterns", [{"a": "("}, {"a": 3}, {"a": []}, {"a": ""}, "tree"])
def test_bad_patterns_are_refused(patterns):
    with pytest.raises(InputError, match="pattern"):
        tags_of(named("a"), patterns)


def test_foliage_is_what_the_mask_cuts_into():
    atlas = atlas_material()
    wall, leaf = quads([1], atlas, halves=[0]), quads([1], atlas, halves=[1])
    tree, grilled_wall = quads([1, 1], atlas, halves=[0, 1]), quads([5, 1], atlas, halves=[0, 1])
    glass = quads([1], Material(alpha_mode="blend", opacity=0.05), halves=[1])
    scene = Scene([wall, leaf, tree, grilled_wall, glass])
    assert tags_of(scene)["foliage"].tolist() == [False, True, True, False, False]
    assert not tags_of(Scene(leaf, tags={"foliage": [False]}))["foliage"][0]


def test_a_material_names_a_mesh_that_it_mostly_covers_and_any_glow_makes_an_emitter():
    materials = Material("water"), Material("x", emission=(1, 1, 1))
    tags = tags_of(Scene([quads([3, 1], materials, ids) for ids in ([0, 1], [1, 0], [0, 0])]))
    assert tags["water"].tolist() == [True, False, True]
    assert tags["emitter"].tolist() == [True, True, False]


def test_lost_empire_has_leaves_and_solid_ground(assets):
    scene = sandbox.load(assets / "scenes/outdoor/lost_empire/lost_empire.obj")
    foliage = set(np.array(scene.instance_names)[tags_of(scene)["foliage"]])
    assert "Leaves" in foliage
    assert not foliage & {"Stone", "Grass", "Dirt", "Log"}


def test_holes_are_sought_under_the_uvs_that_the_texture_reads():
    first = atlas_material()
    second = replace(first, diffuse_texture=replace(first.diffuse_texture, uv_set=1))
    holed = quads(halves=[1]).uvs
    meshes = [replace(quads(materials=m, halves=[0]), second_uvs=holed) for m in (first, second)]
    assert tags_of(Scene(meshes))["foliage"].tolist() == [False, True]
