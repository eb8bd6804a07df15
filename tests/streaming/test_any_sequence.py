"""After any sequence of requests and edits, rays meet what a brute force meets in the same set."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from stream_scenes import MB, Told, assert_record_is_true, at, ball, chain_of, sheet

from sandbox import ABSENT, Lighting, Material, Mesh, Renderer, Scene
from sandbox.scene.pieces import cut
from tests.oracles import affine, apply, brute_force, loose_mesh, random_corners, random_transform, unit
from tests.raster.drawing import gbuffer

TILE, MOST, SIZE, RAYS = 4.0, 200, (32, 24), 96
KINDS = ("shifted", "turned", "mirrored")
TOLERANCE = 1e-4
CAMERA = at(0.3, 4, 14)
FIELDS = {"level": ABSENT, "second": ABSENT, "blend": 0.0, "pinned": ABSENT}
seeds = st.integers(0, 2**16)
chain_of = cache(chain_of)


@cache
def scene():
    """Baked and shared meshes, with and without levels, and two that are cut."""
    rng = np.random.default_rng(0)
    paints = [Material(diffuse=colour) for colour in rng.uniform(0.1, 0.9, (7, 3))]
    hills = sheet(12, 5, paints[0], lambda x, z: np.sin(x) * np.cos(z))
    soups = [
        loose_mesh(random_corners(rng, n), paint) for n, paint in zip((1, 5, 30), paints[4:], strict=True)
    ]
    meshes = [hills, ball(5, paints[1]), ball(4, paints[2]), ball(3, paints[3]), *soups]
    uses = [0, 1, 1, 2, 3, 3, 3, 4, 5, 5, 6]
    places = [random_transform(rng, KINDS[i % 3], 5) for i in range(len(uses) - 1)]
    return Scene(meshes, uses, [affine(1, (0.5, -3, 0.5)), *places])


@dataclass
class Piece:
    mesh: Mesh
    instance: int
    place: np.ndarray
    removed: bool = False

    def corners(self, level):
        mesh = chain_of(self.mesh)[level].mesh
        return apply(self.place, mesh.positions)[mesh.triangles]

    def clipped(self, level):
        return min(level, len(chain_of(self.mesh)) - 1)


class Machine(RuleBasedStateMachine):
    def __init__(self, seen, budgets):
        super().__init__()
        self.seen, self.budgets = seen, budgets

    @initialize(data=st.data(), seed=seeds)
    def start(self, data, seed):
        options = {
            name: data.draw(st.sampled_from(values), label=name) for name, values in self.budgets.items()
        }
        pieces = cut(scene(), TILE, MOST)
        rows = zip(pieces.scene.instance_mesh, pieces.source, pieces.scene.transforms, strict=True)
        self.pieces = [Piece(pieces.scene.meshes[mesh], source, place) for mesh, source, place in rows]
        self.mesh_of = list(scene().instance_mesh)
        self.policy = Told(**{name: np.full(len(self.pieces), value) for name, value in FIELDS.items()})
        # A budget of work also sets the pieces' size, so it is lifted by settling instead.
        options |= {"tile_size": TILE, "build_triangles": MOST, "size": SIZE, "spp": 1, "bounces": 0}
        self.renderer = Renderer(scene(), Lighting(), policy=self.policy, denoise=False, **options)
        self.streamer, self.before = self.renderer.streamer, np.full(len(self.pieces), ABSENT)
        self.capacity = None
        self.ask_for_levels(seed, 0.5)

    def live(self):
        return sorted({piece.instance for piece in self.pieces if not piece.removed})

    def set_some(self, rng, share, **choices):
        chosen = rng.random(len(self.pieces)) < share
        for name, values in choices.items():
            getattr(self.policy, name)[chosen] = rng.choice(values, chosen.sum())

    @rule(seed=seeds, share=st.sampled_from([0.5, 0.1, 1.0]))
    def ask_for_levels(self, seed, share):
        self.set_some(np.random.default_rng(seed), share, level=[ABSENT, 0, 0, 1, 2, 9])
        self.step(seed)

    @rule(seed=seeds, share=st.sampled_from([0.3, 1.0]))
    def evict(self, seed, share):
        self.set_some(np.random.default_rng(seed), share, level=[ABSENT], second=[ABSENT], pinned=[ABSENT])
        self.step(seed)

    @rule(seed=seeds)
    def blend(self, seed):
        self.set_some(np.random.default_rng(seed), 0.4, second=[ABSENT, 0, 1, 9], blend=[0, 0.3, 0.5, 1])
        self.step(seed)

    @rule(seed=seeds)
    def pin(self, seed):
        self.set_some(np.random.default_rng(seed), 0.4, pinned=[ABSENT, 0, 1, 9])
        self.step(seed)

    @precondition(live)
    @rule(seed=seeds, kind=st.sampled_from([*KINDS, "stretched"]), spread=st.sampled_from([5, 30]))
    def move(self, seed, kind, spread):
        rng = np.random.default_rng(seed)
        instances = rng.permutation(self.live())[:3]
        places = [random_transform(rng, kind, spread) for _ in instances]
        self.streamer.move(instances, places)
        for instance, place in zip(instances, places, strict=True):
            for piece in self.pieces:
                if piece.instance == instance:
                    piece.place = place

    @rule(seed=seeds, kind=st.sampled_from([*KINDS, "stretched"]))
    def add(self, seed, kind):
        rng = np.random.default_rng(seed)
        mesh, place = int(rng.integers(len(scene().meshes))), random_transform(rng, kind, 5)
        assert self.streamer.add(mesh, place).tolist() == [len(self.mesh_of)]
        parts = [piece.mesh for piece in self.pieces if piece.instance == self.mesh_of.index(mesh)]
        self.pieces += [Piece(part, len(self.mesh_of), place) for part in parts]
        self.mesh_of.append(mesh)
        self.before = np.append(self.before, [ABSENT] * len(parts))
        for name, value in (FIELDS | {"level": 0}).items():
            setattr(self.policy, name, np.append(getattr(self.policy, name), [value] * len(parts)))

    @precondition(lambda self: len(self.live()) > 1)
    @rule(seed=seeds)
    def remove(self, seed):
        instance = np.random.default_rng(seed).choice(self.live())
        self.streamer.remove(instance)
        for piece in self.pieces:
            piece.removed |= piece.instance == instance

    @rule(seed=seeds)
    def step(self, seed):
        settle = "latency" not in self.budgets or seed % 5 == 4
        self.check(self.streamer.step(at(seed % 7 - 3), settle=settle), seed, settle)

    @rule(seed=seeds)
    def wait_until_still(self, seed):
        for _ in range(200):
            record = self.streamer.step(at(0), settle=False)
            assert_record_is_true(self.streamer, record)
            if record.waiting == record.builds == record.evictions == 0:
                break
        assert record.waiting == record.builds == record.evictions == 0
        self.before = self.streamer.levels
        self.check(record, seed, True)

    @rule()
    def draw(self):
        picture = self.renderer.render(CAMERA)
        self.before = self.streamer.levels
        places = {piece.instance: piece.place for piece in self.pieces if not piece.removed}
        fresh = gbuffer(
            Scene(scene().meshes, [self.mesh_of[i] for i in places], [*places.values()]), CAMERA, SIZE
        )
        wrong = np.abs(picture.channel("depth").linear - fresh.depth) > 1e-3
        for name in ("albedo", "normal"):
            wrong |= np.abs(picture.channel(name).linear - getattr(fresh, name)).max(axis=2) > 0.01
        assert wrong.sum() <= 1  # a pixel's centre may lie on an edge
        self.seen["pixels"] += (fresh.depth > 0).sum()

    def check(self, record, seed, settled):
        assert_record_is_true(self.streamer, record)
        assert record.waiting == 0 or not settled
        assert self.streamer.source.tolist() == [piece.instance for piece in self.pieces]
        shapes = self.streamer.residents.held
        held = np.where(shapes < 0, ABSENT, self.streamer.scene.shapes.levels[shapes])
        self.check_levels(held)
        self.check_hits(held, np.random.default_rng(seed))
        capacity = record.bytes + record.free_bytes
        self.seen.update(moved=record.bytes_moved, cut=record.cut, waiting=record.waiting)
        self.seen.update(grown=capacity > (self.capacity or capacity), blends=(held[:, 1] >= 0).sum())
        self.before, self.capacity = held[:, 0], capacity

    def check_levels(self, held):
        p, short = self.policy, {*self.streamer.waiting, *self.streamer.cut}
        for i, piece in enumerate(self.pieces):
            first, second, pinned = (piece.clipped(levels[i]) for levels in (p.level, p.second, p.pinned))
            if second != ABSENT and p.blend[i] == 1:
                first = second
            if p.blend[i] == 0 or second == first:
                second = ABSENT
            if piece.removed:
                assert (held[i] == ABSENT).all()
            elif i in short or (self.streamer.settings.hysteresis and held[i, 0] == self.before[i]):
                assert set(held[i]) <= {first, second, pinned, self.before[i], ABSENT}
            else:
                assert held[i].tolist() == [first, second, pinned]

    def check_hits(self, held, rng):
        """A blended piece may show either level to a ray; so a hit is on one, and no later than both."""
        aims = [self.pieces[i] for i in rng.integers(len(self.pieces), size=RAYS)]
        targets = np.array([apply(p.place, rng.choice(p.mesh.positions)) for p in aims])
        origins = targets + rng.normal(size=(RAYS, 3)) * 6
        directions = unit(targets + rng.normal(size=(RAYS, 3)) * 0.2 - origins)
        caster = self.streamer.caster()
        hits, latest, explained = caster.intersect(origins, directions), np.inf, np.zeros(RAYS, bool)
        for i in np.flatnonzero((held[:, :2] != ABSENT).any(axis=1)):
            piece, own, ends = self.pieces[i], hits.instance == i, []
            for level in held[i, :2][held[i, :2] != ABSENT]:
                corners = piece.corners(level)
                expected = brute_force(corners, origins, directions, np.inf, TOLERANCE)
                ends.append(expected.t + expected.slack)
                a, b, c = corners[hits.triangle[own] % len(corners)].transpose(1, 0, 2)
                u, v = hits.barycentrics[own].T[:, :, None]
                gaps = origins[own] + hits.t[own, None] * directions[own] - (a + u * (b - a) + v * (c - a))
                explained[own] |= np.linalg.norm(gaps, axis=1) < TOLERANCE
            if held[i, 0] != ABSENT:
                latest = np.minimum(latest, np.max(ends, axis=0))
        np.testing.assert_array_equal(explained, hits.hit)
        assert (hits.t <= latest).all()
        np.testing.assert_array_equal(caster.occluded(origins, directions), hits.hit)
        self.seen["hits"] += hits.hit.sum()


@pytest.mark.parametrize(
    ("budgets", "events"),
    [
        ({"hysteresis": [0]}, "grown"),
        ({"budget_mb": [size / MB for size in (30_000, 12_000, 50_000)], "hysteresis": [0, 2]}, "moved cut"),
        (
            {
                "budget_mb": [30_000 / MB, 12_000 / MB, 50_000 / MB, None],
                "latency": [0, 2],
                "bandwidth_mb": [None, 5000 / MB],
                "hysteresis": [0, 2],
            },
            "moved cut waiting",
        ),
    ],
    ids=["no budget", "bytes", "bytes and work"],
)
def test_rays_and_picture_follow_any_sequence(budgets, events):
    seen = Counter()
    options = settings(
        phases=[Phase.generate],  # shrinking would take minutes
        max_examples=20,
        stateful_step_count=25,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Machine(seen, budgets), settings=options)
    assert all(seen[event] for event in f"hits pixels blends {events}".split()), seen
