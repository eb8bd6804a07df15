"""Planted faults are found, innocent things are not, and the bytes to gain are what removal frees."""

import numpy as np
import pytest
from planted import FAULTY, ONE_SIDED, PATH, QUICK, ball, cube, found, inspect, land, street

from sandbox import Camera, InputError, Lighting, Material, Mesh, Scene, Streamer, paths
from tests.oracles import affine, closed_sphere


@pytest.fixture(scope="module")
def faulty():
    return inspect(street(FAULTY))


def streamed(scene, policy, **settings):
    streamer = Streamer(scene, policy, **{"hysteresis": 0} | settings)
    return np.array([streamer.step(camera, QUICK["size"]).bytes for camera in PATH])


def test_all_seven_faults_are_found_and_nothing_else(faulty):
    assert found(faulty) == FAULTY
    assert dict(faulty.findings[["fault", "instances"]].to_numpy()) == dict(
        faulty.flagged["fault"].value_counts()
    )
    reasons = faulty.flagged.set_index("name")["reason"]
    assert reasons["stretched"].startswith("stretched") and reasons["split"].startswith("split")
    assert reasons["headless"].startswith("lacks a part") and "smith's head" in reasons["smith's body"]
    assert reasons["debug cube"].startswith("2.0 m under")
    assert faulty.table.set_index("name")["faults"][["rifle", "guard"]].tolist() == ["underfoot", ""]


@pytest.mark.parametrize("seed", range(3))
def test_a_clean_street_raises_no_alarm(seed):
    clean = inspect(street(), seed=seed)
    assert found(clean) == {} and clean.findings.empty and clean.total["mean_bytes"] == 0
    assert clean.verdict == "No fault was found."


@pytest.mark.parametrize("fault", FAULTY)
def test_each_fault_is_found_alone(fault):
    assert found(inspect(street([fault]))) == {fault: FAULTY[fault]}


def test_standing_on_a_doormat_is_no_fault():
    assert "underfoot" not in found(inspect(street(), path=None, player=(0, 1.6, 3), frames=4))


def test_buried_things_are_found_where_rays_pass_through_the_ground():
    inspection = inspect(street(["buried"]), "without:terrain", tags={"terrain": "field"})
    assert found(inspection)["buried"] == FAULTY["buried"]
    assert inspection.table.set_index("name")["gi_hits"]["debug cube"] > 0


def test_ground_may_be_tiles_without_a_name():
    tiles = [affine(0.1, (0, 0, z)) for z in (12, 0, -12, -24)]
    scene = Scene(
        [land(), cube()], [0, 0, 0, 0, 1, 1], [*tiles, affine(1, (0, -2, -25)), affine(1, (3, 1, -25))]
    )
    assert inspect(scene).flagged.query("fault == 'buried'")["instance"].tolist() == [4]


def test_closed_one_sided_solids_do_not_face_away():
    rng, solid = np.random.default_rng(0), Mesh(*closed_sphere(1), ONE_SIDED)
    places = [affine(rng.choice([-1, 1], 3), (x, 9, z)) for x, z in rng.uniform(-59, 59, (200, 2))]
    assert found(inspect(Scene([land(), solid], [0] + [1] * 200, [affine(), *places]))).keys() == {"unmet"}


@pytest.mark.parametrize(
    ("policy", "settings"),
    [
        (lambda view: -1, {}),
        ("all", {"budget_mb": 0.02}),
        ("feedback", {"budget_mb": 0.08}),
        ("unreal:radius=10,far_start=15", {}),
        ("stochastic_lod:5,10 & update_rate:4", {"latency": 1, "build_triangles": 600}),
    ],
)
def test_any_policy_keeps_the_books_and_blames_nothing_innocent(faulty, policy, settings):
    inspection = inspect(faulty.scene, policy, **settings)
    assert (
        inspection.table["bytes"].sum()
        == inspection.record.bytes
        == inspection.streamer.residents.structure.nbytes
    )
    for fault, names in found(inspection).items():
        beheaded = (
            {"porter's body"} if fault == "deformed" and "budget_mb" in settings else set()
        )  # by the cut
        assert fault == "unmet" or names <= FAULTY[fault] | beheaded


def test_a_cellar_that_the_player_is_in_is_not_buried():
    parts = [affine(), affine((3, 0.1, 3), (0, -4, 0)), affine((3, 1.5, 0.1), (0, -2.5, -3))]
    parts.append(affine((3, 1.5, 0.1), (0, -2.5, 3)))
    scene = Scene([land(), cube()], [0, 1, 1, 1], parts, ["terrain", "floor", "wall", "wall behind"])
    assert "buried" not in found(inspect(scene, path=Camera((0, -2.4, 0), (0, -2.4, -1), 30)))


@pytest.mark.parametrize(
    ("policy", "settings"), [("all", {}), ("radius:14", {"hysteresis": 5, "tile_size": 16})]
)
def test_the_gain_is_what_removing_the_instances_frees(faulty, policy, settings):
    scene = faulty.scene
    inspection = faulty if policy == "all" else inspect(scene, policy, **settings)
    before = streamed(scene, policy, **settings)
    np.testing.assert_array_equal(before, [record.bytes for record in inspection.records])
    removable = inspection.findings[inspection.findings["fault"] != "too_fine"]
    assert len(removable) >= 5
    for row in removable.itertuples():
        traced = scene.traced.copy()
        traced[inspection.flagged["instance"][inspection.flagged["fault"] == row.fault]] = False
        gains = before - streamed(scene.replaced(traced=traced), policy, **settings)
        assert (row.mean_bytes, row.peak_bytes) == (gains.mean(), gains.max()) and gains.max() > 0
        assert row.share == pytest.approx(gains.mean() / before.mean())


def test_the_mended_policy_gains_what_was_promised(faulty):
    before, gains = streamed(faulty.scene, "all"), faulty.findings.set_index("fault")["mean_bytes"]
    assert (before - streamed(faulty.scene, faulty.mended("too_fine"))).mean() == gains["too_fine"] > 25_000
    assert (before - streamed(faulty.scene, faulty.mended())).mean() == faulty.total["mean_bytes"]
    assert found(inspect(faulty.scene, faulty.mended("too_fine", "buried"))).keys() == FAULTY.keys() - {
        "too_fine",
        "buried",
    }


def test_a_shared_tree_that_is_needed_near_by_is_not_too_fine():
    places = [affine(), affine(0.1, (0, 1, -40)), affine(0.1, (1, 1, 2))]
    assert "too_fine" not in found(inspect(Scene([land(), ball(7)], [0, 1, 1], places)))


def test_findings_are_grouped_by_name():
    names = [
        "field",
        "house",
        *(f"jar_{n:03}" for n in range(40)),
        *(f"pot {letter}" for letter in "abcdefghi"),
    ]
    places = [affine(), affine(3, (0, 3, -15)), *(affine(0.1, (n / 25 - 1, 2, -15)) for n in range(49))]
    groups = inspect(Scene([land(), cube(), ball(2)], [0, 1] + [2] * 49, places, names)).groups
    assert groups["group"].tolist() == ["jar", "pot a", "pot b", "pot c", "pot d", "5 other names"]
    assert groups["instances"].tolist() == [40, 1, 1, 1, 1, 5]


@pytest.mark.parametrize("glass", [False, True])
def test_hits_follow_the_form_factor_and_go_to_the_nearest_blocker(glass):
    """A point of the floor, under two square roofs. The sun is straight above."""
    square = np.array([[-1, 0, 1], [1, 0, 1], [1, 0, -1], [-1, 0, -1]]), [[0, 1, 2], [0, 2, 3]]
    places = [affine(0.01), affine(1, (0, 1, 0)), affine(1, (0, 2, 0)), affine(0.01, (0, -1, 0))]
    meshes = [Mesh(*square), Mesh(*square), Mesh(*square), Mesh(*square, Material(transmission=float(glass)))]
    options = {"size": (64, 64), "spp": 4, "bounces": 0, "lighting": Lighting(sun=(0, 1, 0))}
    inspection = inspect(Scene(meshes, None, places), path=Camera((0, 0.5, 0), (0, 0, 0), 1), **options)
    table, paths_count = inspection.table.set_index("instance").sort_index(), 4 * 64 * 64
    form_factor = 4 / np.pi * np.arctan(0.5**0.5) * 0.5**0.5
    assert table["pixels"].tolist() == [paths_count, 0, 0, 0]
    assert inspection.gi_rays == inspection.shadow_rays == paths_count == table["shadow_hits"].sum()
    assert table["gi_hits"][1] / paths_count == pytest.approx(form_factor, abs=0.012)
    assert table["gi_hits"].sum() == table["gi_hits"][1]
    assert glass or table["shadow_hits"][1] == paths_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": 8}, "frame 'at'"),
        ({"since": 0.5}, "frame 'since'"),
        ({"player": (0, 1, 0)}, "not both"),
        ({"path": None, "player": (0, 1)}, "player's points"),
        ({"path": None, "player": (0, 1, 0), "speed": 2}, "no speed"),
        ({"path": 3}, "expected a Path"),
        ({"path": paths.Path([])}, "no frames"),
        ({"frames": 3}, "its own frames"),
        ({"frame": "reference"}, "takes no frame"),
        ({"view_size": (0, 4)}, "size"),
        ({"eye": (1, 2)}, "eye"),
        ({"colour": 1}, "no setting called"),
    ],
)
def test_bad_input_is_refused(faulty, options, message):
    with pytest.raises(InputError, match=message):
        inspect(faulty.scene, **options)
