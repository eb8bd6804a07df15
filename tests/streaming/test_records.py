"""What the streamer does with a request, and that its record says so."""

import numpy as np
import pytest
from stream_scenes import (
    AT_ONCE,
    MB,
    Told,
    assert_record_is_true,
    at,
    ball,
    chain_of,
    row_of_balls,
    tree_bytes,
)

from sandbox import ABSENT, Camera, InputError, Scene, Streamer, policies
from tests.oracles import affine

TRIANGLES = 192
BALL = tree_bytes(TRIANGLES)


def step(streamer, camera=None, **options):
    record = streamer.step(camera or at(0), **options)
    assert_record_is_true(streamer, record)
    return record


def met(streamer):
    """Which balls of a row rays meet."""
    above = [(10 * i + 5, 5, 5) for i in range(len(streamer.source))]
    return streamer.caster().intersect(above, (0, -1, 0)).hit.tolist()


def empty_streamer(count, level=ABSENT, **settings):
    """Past its first frame, so that budgets of work apply."""
    streamer = Streamer(row_of_balls(count), Told(level), **AT_ONCE | settings)
    step(streamer)
    return streamer


def test_what_is_absent_is_not_in_the_pool():
    streamer = Streamer(row_of_balls(4), Told([0, ABSENT, 0, ABSENT]), **AT_ONCE)
    record = step(streamer)
    assert (record.blas_bytes, record.triangles, record.instances) == (2 * BALL, 2 * TRIANGLES, 2)
    assert (record.builds, record.triangles_settled, record.triangles_built) == (2, 2 * TRIANGLES, 0)
    assert met(streamer) == [True, False, True, False]
    streamer.policy.level = [ABSENT, 0, ABSENT, ABSENT]
    record = step(streamer)
    assert (record.blas_bytes, record.bytes_loaded, record.triangles_built) == (BALL, BALL, TRIANGLES)
    assert (record.builds, record.evictions) == (1, 2)
    assert met(streamer) == [False, True, False, False]


def test_instances_share_a_tree_until_the_last_goes():
    streamer = Streamer(row_of_balls(20, shared=True), Told(0), tile_size=1000, **AT_ONCE)
    record = step(streamer)
    assert (record.blas_bytes, record.builds, record.instances, record.tiles) == (BALL, 1, 20, 1)
    assert 20 * 144 <= record.top_bytes <= 20 * 144 + 400 + 320
    streamer.policy.level = [0] + [ABSENT] * 19
    record = step(streamer)
    assert (record.blas_bytes, record.builds, record.evictions) == (BALL, 0, 0)
    streamer.policy.level = ABSENT
    record = step(streamer)
    assert (record.bytes, record.evictions) == (0, 1)


def test_only_tiles_that_changed_are_built():
    streamer = Streamer(row_of_balls(8, shared=True), Told(np.zeros(8, int)), tile_size=20, **AT_ONCE)
    assert step(streamer).tiles_built == 4
    assert step(streamer, at(50)).tiles_built == 0
    before = list(streamer.residents.structure.tiles.values())
    streamer.policy.level[2] = ABSENT
    assert step(streamer).tiles_built == 1
    assert (
        sum(any(tile is old for old in before) for tile in streamer.residents.structure.tiles.values()) == 3
    )
    streamer.move(0, affine(1, (75, 0, 8)))
    record = step(streamer)
    assert (record.tiles_built, record.builds) == (2, 0)


@pytest.mark.parametrize("latency", [0, 1, 4])
def test_latency_is_so_many_frames(latency):
    streamer = empty_streamer(2, latency=latency)
    streamer.policy.level = 0
    records = [step(streamer) for _ in range(latency + 1)]
    assert [(r.waiting, r.instances) for r in records] == [(2, 0)] * latency + [(0, 2)]
    assert [r.bytes_loaded for r in records] == [2 * BALL] + [0] * latency


def test_bandwidth_spreads_loads_over_frames_and_latency_follows():
    streamer = empty_streamer(2, bandwidth_mb=0.4 * BALL / MB, latency=1)
    streamer.policy.level = 0
    records = [step(streamer) for _ in range(7)]
    assert [r.bytes_loaded for r in records] == [0.4 * BALL] * 5 + [0, 0]
    assert [r.instances for r in records] == [0, 0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(("priority", "order"), [(None, [3, 2, 1, 0]), ([1, 7, -2, 3], [1, 3, 0, 2])])
def test_builds_and_bytes_go_by_priority(priority, order):
    streamer = empty_streamer(4, build_triangles=TRIANGLES)
    vars(streamer.policy).update(level=0, priority=priority)
    for count in range(1, 5):
        step(streamer, at(40))
        assert np.flatnonzero(met(streamer)).tolist() == sorted(order[:count])
        assert streamer.waiting.tolist() == sorted(order[count:])
    tight = Streamer(row_of_balls(4), Told(0, priority=priority), budget_mb=2.5 * BALL / MB)
    step(tight, at(40))
    assert np.flatnonzero(met(tight)).tolist() == sorted(order[:2]) and tight.cut.tolist() == sorted(
        order[2:]
    )


def test_a_claim_that_does_not_fit_is_passed_over():
    scene = Scene([ball(8), ball(4)], None, [affine(1, (5, 0, 5)), affine(1, (15, 0, 5))])
    streamer = Streamer(scene, budget_mb=2 * BALL / MB)
    assert step(streamer).cut == 1 and met(streamer) == [False, True]


def test_the_budget_that_a_cut_names_holds_everything():
    record = step(Streamer(row_of_balls(6), budget_mb=0.02))
    named = float(record.cut_note().split()[-2])
    assert record.cut == 5 and named < 1.2 * 6 * BALL / MB + 0.01
    for budget_mb in (record.wanted_bytes / MB, named):
        assert step(Streamer(row_of_balls(6), budget_mb=budget_mb)).cut == 0


def test_the_old_level_stays_until_the_new_one_is_built():
    streamer = empty_streamer(1, level=1, latency=2)
    coarse = tree_bytes(len(chain_of(ball())[1].mesh.triangles))
    streamer.policy.level = 0
    for _ in range(2):
        record = step(streamer)
        assert (streamer.levels[0], record.waiting, record.blas_bytes) == (1, 1, coarse) and met(streamer)[0]
    record = step(streamer)
    assert (streamer.levels[0], record.blas_bytes, record.peak_bytes) == (0, BALL, record.bytes + coarse)


def test_a_swap_is_made_even_if_the_budget_holds_only_one_of_the_two():
    streamer = empty_streamer(1, level=1, latency=1, budget_mb=(BALL + 800) / MB)
    streamer.policy.level = 0
    assert [(step(streamer).waiting, streamer.levels[0]) for _ in range(2)] == [(1, 1), (0, 0)]


def test_a_frame_that_settles_makes_every_swap_however_tight_the_budget():
    streamer = empty_streamer(6, level=1, budget_mb=(5 * BALL + 1600) / MB)
    streamer.policy.level = 0
    record = step(streamer, settle=True)
    assert (record.waiting, record.cut) == (0, 1) and (streamer.levels[:5] == 0).all()


def test_a_pinned_level_is_held_untraced_and_stands_in():
    streamer = Streamer(row_of_balls(1), Told(ABSENT, pinned=1), latency=1, **AT_ONCE)
    coarse = tree_bytes(len(chain_of(ball())[1].mesh.triangles))
    assert step(streamer).bytes == coarse and met(streamer) == [False]
    streamer.policy.level = 0
    assert step(streamer).builds == 0 and streamer.levels[0] == 1 and met(streamer) == [True]
    assert step(streamer).blas_bytes == coarse + BALL and streamer.levels[0] == 0


def test_pins_come_before_all_else_in_the_budget():
    coarse = tree_bytes(len(chain_of(ball())[1].mesh.triangles))
    streamer = Streamer(row_of_balls(3), Told(0, pinned=1), budget_mb=(3 * coarse + BALL + 1200) / MB)
    assert step(streamer).cut == 2 and streamer.levels.tolist() == [0, 1, 1]


def test_what_is_not_wanted_lingers_for_so_far_or_so_long():
    for cameras, kept in (([at(1), at(2.9), at(3.1)], 2), ([at(0)] * 6, 5)):
        streamer = Streamer(row_of_balls(1), Told(0), hysteresis=3, linger=5)
        step(streamer)
        streamer.policy.level = ABSENT
        assert [step(streamer, camera).instances for camera in cameras] == [1] * kept + [0]


def test_lingering_gives_way_before_anything_is_cut():
    streamer = Streamer(row_of_balls(2), Told([0, ABSENT]), budget_mb=1.5 * BALL / MB)
    step(streamer)
    streamer.policy.level = [ABSENT, 0]
    assert step(streamer).cut == 0 and met(streamer) == [False, True]


@pytest.mark.parametrize(("level", "budget_mb", "cut"), [(0, 0, 3), (ABSENT, None, 0), (ABSENT, 0, 0)])
def test_nothing_may_be_resident(level, budget_mb, cut):
    streamer = Streamer(row_of_balls(3), Told(level), budget_mb=budget_mb)
    for _ in range(2):
        record = step(streamer)
        assert (record.peak_bytes, record.tiles, record.cut) == (0, 0, cut) and not any(met(streamer))
        assert (record.wanted_bytes > 0) == (cut > 0)


def test_a_policy_with_nothing_in_reach():
    streamer = Streamer(row_of_balls(3), "radius:5", budget_mb=1)
    assert [step(streamer, at(x)).instances for x in (-500, 5, 900)] == [0, 1, 0]


@pytest.mark.parametrize("failing", [0, 1])
def test_a_policy_that_raised_is_asked_again(failing):
    frames = []

    def policy(view):
        frames.append(view.frame)
        if len(frames) == failing + 1:
            raise ZeroDivisionError
        return np.where(view.instances <= view.frame, 0, ABSENT)

    streamer = Streamer(row_of_balls(3), policy)
    for frame in range(2):
        if frame == failing:
            with pytest.raises(ZeroDivisionError):
                streamer.step(at(0))
        assert step(streamer).frame == frame
    assert frames == sorted([0, 1, failing]) and met(streamer) == [True, True, False]


def test_a_policy_sees_the_frame_as_it_is():
    views = []
    streamer = Streamer(row_of_balls(2), lambda view: views.append(view) or [1, ABSENT], fps=10, budget_mb=2)
    step(streamer)
    step(streamer, Camera((3, 0, 5), (9, 0, 5)), size=(64, 48))
    first, view = views
    assert first.current.tolist() == [ABSENT] * 2 and view.current.tolist() == [1, ABSENT]
    assert (view.frame, view.time, view.budget_bytes, view.size) == (1, 0.1, 2 * MB, (64, 48))
    np.testing.assert_allclose(view.velocity, (30, 0, 50))
    np.testing.assert_allclose(view.distance, [1, 11], atol=1e-5)
    assert view.bytes[0].tolist() == [tree_bytes(len(lod.mesh.triangles)) for lod in chain_of(ball())]


@pytest.mark.parametrize(
    "spec",
    ["radius:25", "tiles:size=16,radius=20", "four_tiles:32", "capped:5,9 & radius:40", "far_field:30"],
)
def test_a_reach_changes_nothing_but_the_view(spec):
    rng = np.random.default_rng(0)
    places = [affine(rng.uniform(0.5, 4), rng.uniform(-1, 1, 3) * (200, 30, 200)) for _ in range(900)]
    scene, policy, sizes = (
        Scene([ball(2), ball(3)], rng.integers(2, size=900), places),
        policies.parse(spec),
        [],
    )

    def watched(view):
        sizes.append(len(view))
        return policy(view)

    watched.reach_at = lambda height: policies.request.reach_of(policy, height)
    pair = [Streamer(scene, p, budget_mb=0.016, latency=1) for p in (watched, lambda view: policy(view))]
    eye, resident = np.zeros(3), 0
    for frame in range(60):
        eye = rng.uniform(-150, 150, 3) * (1, 0.3, 1) if frame % 20 == 19 else eye + rng.normal(size=3) * 5
        for streamer in pair:
            if frame % 7 == 3:
                streamer.move(frame, affine(1, np.add(eye, (4, 50 * (frame % 2), 0))))
            resident += step(streamer, at(*eye)).instances
        np.testing.assert_array_equal(pair[0].levels, pair[1].levels)
    assert resident > 120 and np.mean(sizes) < 700


@pytest.mark.parametrize("source", ["keyword", "defaults"])
def test_an_unknown_setting_is_named(source):
    def policy(view):
        return 0

    policy.defaults = {"budget": 1} if source == "defaults" else {}
    with pytest.raises(InputError, match=r"'budget'.*budget_mb"):
        Streamer(row_of_balls(1), policy, **({"budget": 1} if source == "keyword" else {}))
