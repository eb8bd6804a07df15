"""Feedback as policies get it, against closed forms; and what `feedback` and `oracle` do with it."""

import numpy as np
import pytest
from stream_scenes import MB, assert_record_is_true, ball

import sandbox
from sandbox import ABSENT, Camera, InputError, Material, Mesh, Renderer, Scene, Streamer, paths
from sandbox.policies import Feedback, Lookout
from sandbox.streaming.scout import Scout
from tests.animation.moving_scenes import menagerie
from tests.lighting.light_scenes import (
    DARK,
    FROM_ABOVE,
    WHITE_SKY,
    box,
    floor,
    floor_points,
    polygon_irradiance,
    quad,
    rectangle,
)
from tests.oracles import affine
from tests.study.study_scenes import GREY, street

SQUARE = (64, 64)
LEFT, RIGHT = rectangle(-1.5, -0.1, -1, 1, 0.7), rectangle(0.3, 1.0, -0.5, 0.5, 0.9)
ALONG = paths.waypoints([(0, 1.6, 4), (0, 1.6, -30)], frames=35)


class Listener:
    """Keeps its last view's feedback."""

    def __init__(self, levels=0, lookout=None):
        self.levels, self.lookout, self.numbers = levels, lookout, []

    def __call__(self, view):
        self.traffic = view.traffic(self.lookout)
        if self.lookout is None:
            self.hits, self.light = view.hits, view.light
        self.numbers.append(self.traffic.number)
        return np.broadcast_to(self.levels, len(view))


def heard(scene, levels=0, lighting=WHITE_SKY):
    listener = Listener(levels)
    Streamer(scene, listener, lighting=lighting).step(FROM_ABOVE, SQUARE)
    return listener


def two_roofs(left=GREY, right=GREY):
    return Scene([floor(half=500), quad(LEFT, left), quad(RIGHT, right)])


def form_factors():
    return np.array([polygon_irradiance(floor_points(), roof).mean() for roof in (LEFT, RIGHT)])


def holdings(scene, policy, path=ALONG, **settings):
    streamer, rows = Streamer(scene, policy, **settings), []
    for camera in path:
        assert_record_is_true(streamer, streamer.step(camera))
        rows.append(np.column_stack(streamer.residents.holdings()[1:]))
    return np.array(rows)


def test_hits_are_shared_as_form_factors_are():
    np.testing.assert_allclose(
        heard(two_roofs()).hits, [0, *form_factors() / form_factors().sum()], atol=0.015
    )


def test_light_goes_to_what_reflects_it():
    scene = Scene([floor(half=0.5), quad(LEFT, Material(diffuse=0)), quad(RIGHT, GREY)])
    assert heard(scene).light.tolist() == [0, 0, 1]


def test_what_is_absent_has_no_hits_but_its_box_has_exposure():
    traffic = heard(two_roofs(), [0, ABSENT, 0]).traffic
    assert traffic.hits.tolist() == [0, 0, 1] and traffic.shade[1] == 0 and traffic.light[1] == 0
    assert traffic.exposure[1] > traffic.exposure[2] > 0


def test_a_black_quads_shade_is_its_boxs_exposure():
    """A flat box is the quad itself, so the sampled crossings must agree with the hits."""
    black = Material(diffuse=0)
    traffic = heard(two_roofs(black, black)).traffic
    np.testing.assert_allclose(traffic.exposure[1:], traffic.shade[1:], rtol=0.12)


def test_a_box_behind_what_is_resident_has_no_exposure():
    scene = Scene(
        [floor(), quad(rectangle(-50, 50, -50, 50, 0.7), GREY), quad(rectangle(-1, 1, -1, 1, 2), GREY)]
    )
    assert heard(scene, [0, 0, ABSENT]).traffic.exposure[2] == 0
    assert heard(scene, [0, ABSENT, ABSENT]).traffic.exposure[2] > 0


def test_a_policy_that_does_not_ask_pays_nothing(monkeypatch):
    monkeypatch.setattr(Scout, "__init__", lambda self: pytest.fail("feedback was gathered"))
    frames = []
    streamer = Streamer(street(), lambda view: frames.append(view.frame) or 0)
    for camera in ALONG[:3]:
        streamer.step(camera)
    assert frames == [0, 1, 2] and not streamer.scene.has_levels


def test_it_is_gathered_in_every_eighth_frame_and_at_once_after_a_jump():
    listener = Listener()
    streamer = Streamer(street(), listener)
    for camera in [ALONG[0]] * 18 + [ALONG[-1]]:
        streamer.step(camera)
    assert listener.numbers == [0, 1, 2, 3, 4, 5] + [6] * 8 + [7] * 8 + [8, 9]


@pytest.mark.parametrize("ahead", [0, 2])
def test_a_lookout_ahead_finds_what_is_about_to_be_seen(ahead):
    """The camera looks down, and is carried towards a low roof."""
    scene = Scene([floor(half=60), quad(rectangle(14, 20, -2, 2, 0.7), GREY)])
    listener = Listener(lookout=Lookout(ahead))
    streamer = Streamer(scene, listener, lighting=WHITE_SKY)
    for x in (0, 1):
        streamer.step(Camera((x, 0.5, 0), (x, 0, 0)), SQUARE)
    assert (listener.traffic.shade[1] > 0.1) == bool(ahead)


def test_the_inside_of_what_is_neither_seen_nor_resident_changes_no_decision():
    """A shed stands behind the player, too dear to buy. It has a wall, or only slivers in the same box."""
    rng = np.random.default_rng(0)
    corners = np.array([[-6.0, 0, 0], [6, 9, 2]])
    wall = np.array([[-6, 0, 0], [6, 0, 0], [6, 9, 2], [-6, 0, 0], [6, 9, 2], [-6, 9, 2]], float)
    slivers = rng.uniform(*corners, (47, 1, 3)) * 0.9 + rng.uniform(0, 0.01, (47, 3, 3))
    slivers[0, 0], slivers[1, 0] = corners
    slivers = slivers.clip(*corners)
    walled = np.concatenate([wall.reshape(2, 3, 3), slivers[2:]])
    base, found = street(), {}
    for name, inside in (("walled", walled), ("empty", slivers)):
        shed = Mesh(inside.reshape(-1, 3), np.arange(141).reshape(-1, 3), GREY)
        places = [*base.transforms, affine(1, (0, 0, 6))]
        scene = Scene([*base.meshes, shed], [*base.instance_mesh, 2], places)
        lookouts = Listener([0] * 17 + [ABSENT]), Listener([0] * 17 + [ABSENT], Lookout(knows_all=True))
        for listener in lookouts:
            Streamer(scene, listener).step(ALONG[0])
        found[name] = holdings(scene, Feedback(3800 / MB), ALONG), *(each.traffic for each in lookouts)
    (held, paid, known), (same, also_paid, also_known) = found.values()
    assert (held[:, -1, :3] == ABSENT).all() and len(np.unique(held, axis=0)) > 2
    np.testing.assert_array_equal(held, same)
    np.testing.assert_array_equal(paid.exposure, also_paid.exposure)
    assert paid.exposure[-1] > 0
    assert known.shade[-1] > 5 * also_known.shade[-1]  # so it would have shown


def test_one_policy_object_repeats_exactly_and_changes_are_faded():
    policy, scene = Feedback(6400 / MB, fades=0.4), street()
    first = holdings(scene, policy)
    np.testing.assert_array_equal(first, holdings(scene, policy))
    # The share of paths that meet each tower.
    shown = np.where(first[..., 0] >= 0, 1.0, first[..., 3] / 2**16)
    steps = np.abs(np.diff(shown, axis=0))
    assert (shown[0] != shown[-1]).sum() >= 4 and np.median(steps[steps > 0]) == 1 / 8


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_within_any_budget_by_itself(seed):
    rng = np.random.default_rng(seed)
    meshes = [floor(GREY, half=90), ball(3), ball(6), *(ball(4) for _ in range(6))]
    kinds = [0, *rng.integers(1, 3, 30), *range(3, 9)]
    places = [
        np.eye(4),
        *(affine(rng.uniform(1, 4), rng.uniform(-40, 40, 3) * (1, 0.1, 1)) for _ in kinds[1:]),
    ]
    budget = int(rng.integers(3_000, 40_000))
    streamer, sizes = Streamer(Scene(meshes, kinds, places), Feedback(budget / MB), tile_size=32), []
    for camera in ALONG[:20] + paths.spin(ALONG[19].eye, frames=16):
        record = streamer.step(camera)
        assert_record_is_true(streamer, record)
        assert record.cut == 0 and record.peak_bytes <= budget
        sizes.append(record.bytes)
    assert np.mean(sizes) > 0.6 * budget


def test_slow_loads_and_other_policies_get_along_with_fades():
    slow = holdings(street(), "feedback:0.006", latency=3, build_triangles=12, hysteresis=4)
    joined = holdings(street(), "feedback:0.006 & radius:15 | radius:6")
    for held in (slow, joined):
        assert (held[0, 1:3, 0] >= 0).all() and (held[-1, 7:9, 0] >= 0).all()  # the towers beside the ends
    assert (joined[-1, 1:3, :2] == ABSENT).all()


def test_the_choice_stands_while_the_player_does_and_not_once_something_moves():
    streamer = Streamer(street(), "feedback:0.0045")
    records = [streamer.step(ALONG[10]) for _ in range(90)]
    assert not any(record.tiles_built for record in records[60:]) and streamer.levels[-1] == ABSENT
    streamer.move(16, affine(1, (0, 4, -12)))
    for _ in range(24):
        streamer.step(ALONG[10])
    assert streamer.levels[-1] == 0


def test_it_buys_what_shades_and_learns_to_drop_what_is_mostly_air():
    far = np.array([[-2, 0.6, -2], [2, 0.9, 2]])[:, None] + 1e-3 * np.eye(3)
    air = Mesh(far.reshape(-1, 3), [[0, 1, 2], [3, 4, 5]], GREY)
    scene = Scene([floor(), quad(RIGHT, GREY), air, quad(LEFT - (0, 5, 0), GREY)])
    streamer = Streamer(scene, Feedback(1300 / MB, fades=0), lighting=WHITE_SKY, tile_size=1000)
    streamer.step(FROM_ABOVE, SQUARE)
    assert streamer.levels[1:].tolist() == [0, ABSENT, ABSENT]


def test_a_single_picture_of_a_room_with_no_sky_is_warmed_up():
    lamp = quad(rectangle(-0.3, 0.3, -0.3, 0.3, 0.9), Material(emission=20))
    scene = Scene([box(GREY), lamp, ball()], None, [np.eye(4), np.eye(4), affine(1, (40, 0, 0))])
    options = {"lighting": DARK, "size": (16, 16), "spp": 4, "denoise": False, "progress": False}
    picture, whole = (
        sandbox.trace(scene, FROM_ABOVE, policy=spec, **options) for spec in ("feedback:0.003", "all")
    )
    np.testing.assert_allclose(picture.linear.mean(), whole.linear.mean(), rtol=0.05)
    assert picture.record.triangles_settled == picture.record.triangles >= 14


def test_a_renderer_gathers_under_its_own_light():
    listener, scene = Listener(), Scene([floor(half=0.5), quad(RIGHT, GREY)])
    renderer = Renderer(scene, DARK, policy=listener, size=(8, 8), spp=1, denoise=False)
    renderer.render(FROM_ABOVE)
    assert listener.light.sum() == 0 and listener.hits.sum() == pytest.approx(1)
    renderer.lighting = WHITE_SKY
    renderer.render(FROM_ABOVE)
    assert listener.light.sum() == pytest.approx(1)


def test_instances_may_come_and_go_and_be_animated():
    streamer = Streamer(street(), "feedback")
    streamer.step(ALONG[0])
    (added,) = streamer.add(1, affine(1, (0, 4, -8)))
    streamer.remove(1)
    for _ in range(9):
        assert_record_is_true(streamer, streamer.step(ALONG[0]))
    assert streamer.levels[streamer.source == added] == 0 and streamer.levels[streamer.source == 1] == ABSENT

    scene, camera = menagerie(0), Camera((0, 2, 9), (0, 0, 0))
    assert (holdings(scene, "feedback", [camera] * 10)[-1, :, 0] >= 0).any()
    with pytest.raises(InputError, match="stands still"):
        Streamer(scene, "oracle").step(camera)


@pytest.mark.parametrize(
    "spec", ["feedback:-1", "feedback:ahead=9", "feedback:fades=1", "feedback:loyalty=0"]
)
def test_bad_parameters_are_refused(spec):
    with pytest.raises(InputError, match="Feedback's"):
        Streamer(street(), spec)


@pytest.mark.parametrize("spec", ["feedback:0", "feedback & radius:0 & without:foliage & solid_angle:180"])
def test_no_budget_or_no_view_gives_next_to_nothing(spec):
    assert (holdings(street(), spec, ALONG[:3])[:, 1:, :3] == ABSENT).all()
