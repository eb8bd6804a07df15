"""The CPU's schedule for the steps of a traversal: a thread takes a flock of rays, a kind of step at a time.

One ray's steps each wait for the last, and branch at random. A loop over many rays has no such branches, so
the processor overlaps their steps. A queue takes every ray, and its length then grows by 0 or 1.
"""

import itertools
from types import SimpleNamespace

from kernels.bvh import blockers, steps
from kernels.bvh.layout import LEAVE_INSTANCE, LINK_ROW, NOTHING, leaf_count, stack_depth
from kernels.bvh.rays import MISS, Query, Rays, World
from kernels.core.geometry import BAKED
from kernels.core.lanes import LocalArray, as_int, element, load_lanes, store_lanes, top_bit
from kernels.core.materials import MASKED
from kernels.launch import func
from kernels.runtime import Static, Wide, ti

_SIZE = 64  # rays in a flock
_SHORT_STACK = 80  # enough for nearly all rays; a flock that outgrows it is taken again in parts
_WORDS = 24  # of either type for each ray. A member is named by where its words start
_PACK = 72  # words for a pack's nine coordinates
_MARKER = -(2**31)  # on a stack: the bottom, or the way out of an instance


def _new_flock(query: Query) -> Wide:
    counts = ("size", "depth", "deepest", "at_nodes", "stopped", "at_leaves")
    return SimpleNamespace(
        **{name: ti.lang.impl.expr_init(0) for name in counts},
        query=query,
        reals=LocalArray(_SIZE * _WORDS, ti.f32),
        wholes=LocalArray(_SIZE * _WORDS),
        # The stacks: where each link lies in the pool, and its distance, with its lane in the low bits.
        places=LocalArray(_SIZE * _SHORT_STACK),
        keys=LocalArray(_SIZE * _SHORT_STACK),
        **{name: LocalArray(_SIZE) for name in ("node_queue", "stop_queue", "leaf_queue")},
        children=LocalArray(_SIZE * 8),
        packs=LocalArray(_SIZE * _PACK, ti.f32),
        candidates=LocalArray(_SIZE * 8 + 1),
        blockers=blockers.new_blockers(),
        _data_oriented=True,
    )


def _ray(flock: Wide, member: Wide) -> Wide:
    reals, wholes = itertools.count(), itertools.count()
    member = ti.lang.impl.expr_init(member & 0xFFF)  # once its range is known, addresses are folded
    ray = steps.new_ray(
        flock.query,
        lambda: element(flock.reals.at, member + next(reals)),
        lambda: element(flock.wholes.at, member + next(wholes)),
        flock=flock,
        push=_push,
        pop=_pop,
    )
    # Its place among the rays, its stack's start, and whether it is in an entry.
    ray.place, ray.bottom, ray.entered = (element(flock.wholes.at, member + next(wholes)) for _ in range(3))
    return ray


def _one_if(condition: Wide) -> Wide:
    return ti.select(condition, 1, 0)


@func
def trace(world: World, rays: Rays, count: int, query: Query) -> None:
    length = ti.static(2048 if query.any_hit else 512)  # of a thread's run of rays, which share blockers
    ti.loop_config(block_dim=1)
    for run in range((count + length - 1) // length):
        flock, end = _new_flock(query), ti.min(run * length + length, count)
        flock.depth, taken = _SHORT_STACK, run * length
        if ti.static(query.any_hit):
            blockers.forget(flock.blockers, [0.0, 0.0, 0.0])
        while taken < end:
            most, first = _SIZE * _SHORT_STACK // flock.depth, taken
            flock.size = 0
            while (taken < end) & (flock.size < most):
                ray = _ray(flock, flock.size * _WORDS)
                ray.place = taken
                flock.size, taken = flock.size + _one_if(_needs_tracing(rays, flock, ray)), taken + 1
            _fly(world, rays, flock)
            if _is_crowded(flock):
                flock.depth, taken = stack_depth() + 24, first
            else:
                for nth in range(flock.size):
                    ray = _ray(flock, nth * _WORDS)
                    query.report(query, ray.place, ray)


@func
def _needs_tracing(rays: Rays, flock: Static, ray: Static) -> int:
    query, origin = flock.query, rays.origins[ray.place]
    query.report_none(query, ray.place)  # a ray's own report replaces this
    needed = origin[3] > 0
    if ti.static(query.any_hit):
        if blockers.is_served(flock.blockers, rays, ray.place):
            lane = blockers.find(flock.blockers, origin)
            if lane >= 0:
                steps.clear_pane(ray)
                ray.triangle, ray.hit_instance, needed = flock.blockers.triangles.at[lane], BAKED, False
                query.report(query, ray.place, ray)
    return needed


def _is_crowded(flock: Wide) -> Wide:
    return flock.deepest > flock.depth - 16


@func
def _fly(world: World, rays: Rays, flock: Static) -> None:
    flock.deepest, flock.at_nodes, flock.stopped = 0, 0, 0
    for nth in range(flock.size):
        ray = _ray(flock, nth * _WORDS)
        steps.start(world, ray, ray.place, rays.origins[ray.place], rays.directions[ray.place])
        ray.bottom, ray.top = nth * flock.depth, nth * flock.depth
        if ray.link != NOTHING:
            _push(ray, NOTHING)
        _file(flock, nth * _WORDS, ray.link)
    if ti.static(flock.query.any_hit):
        if flock.size:
            first = _ray(flock, 0).place
            if not blockers.is_served(flock.blockers, rays, first):
                blockers.forget(flock.blockers, rays.directions[first])
    while (flock.at_nodes + flock.stopped > 0) & (not _is_crowded(flock)):
        if flock.at_nodes > flock.stopped:
            _visit_nodes(world, flock)
        else:
            _sort_stopped(world, rays, flock)
            _visit_leaves(world, rays, flock)


@func
def _file(flock: Static, member: int, link: int) -> None:
    flock.node_queue.at[flock.at_nodes], flock.stop_queue.at[flock.stopped] = member, member
    flock.at_nodes, flock.stopped = flock.at_nodes + 1 + (link >> 31), flock.stopped - (link >> 31)


@func
def _push(ray: Static, marker: int) -> None:
    ray.flock.places.at[ray.top], ray.flock.keys.at[ray.top] = _MARKER, 0
    ray.top += 1
    ray.entered = _one_if(marker == LEAVE_INSTANCE)


@func
def _link_at(world: World, flock: Static, height: int) -> int:
    """NOTHING for either marker."""
    place = flock.places.at[height]
    return as_int(world.bvh.triangles[place & ~_MARKER]) | (place >> 31)


@func
def _pop(world: World, ray: Static) -> None:
    ray.top -= 1
    ray.link = _link_at(world, ray.flock, ray.top)


@func
def _visit_nodes(world: World, flock: Static) -> None:
    count = flock.at_nodes
    for turn in range(count):
        enter, leave = steps.meet_boxes(world, _ray(flock, flock.node_queue.at[turn]))
        # For any hit, the box that the ray crosses for longest is the likeliest.
        order = leave - enter if ti.static(flock.query.any_hit) else enter
        bits = ti.Vector([as_int(order[k]) for k in ti.static(range(8))])
        bits = (~bits if ti.static(flock.query.any_hit) else bits) & 0x7FFFFFF8
        keys = ti.select(enter <= leave, bits | ti.Vector([0, 1, 2, 3, 4, 5, 6, 7]), -1)
        store_lanes(flock.children, 8 * turn, keys)
    flock.at_nodes = 0
    for turn in range(count):
        member = flock.node_queue.at[turn]
        ray = _ray(flock, member)
        keys = load_lanes(flock.children, 8 * turn)
        missed = keys >> 31
        half = ti.Vector([missed[k] for k in ti.static(range(4))]) + ti.Vector(
            [missed[k] for k in ti.static(range(4, 8))]
        )
        # A bitonic network puts the farthest first, and those that were missed last.
        for partner in ti.static((1, 3, 1, 7, 2, 1)):
            other = ti.Vector([keys[k ^ partner] for k in ti.static(range(8))])
            is_first = ti.Vector([int(k < k ^ partner) for k in ti.static(range(8))]) > 0
            keys = ti.select(
                is_first, ti.select(keys > other, keys, other), ti.select(keys > other, other, keys)
            )
        top, places = ray.top & 0xFFFF, (keys & 7) + 8 * (ray.link + LINK_ROW)
        store_lanes(flock.keys, top, keys)
        store_lanes(flock.places, top, places)
        top += 7 + (half[0] + half[2]) + (half[1] + half[3])
        link = _link_at(world, flock, top)
        ray.top, ray.link, flock.deepest = top, link, ti.max(flock.deepest, top - ray.bottom)
        _file(flock, member, link)


@func
def _sort_stopped(world: World, rays: Rays, flock: Static) -> None:
    """A ray that is not at a node is at a leaf, at its end, or between two spaces."""
    flock.at_leaves, between = 0, 0
    for turn in range(flock.stopped):
        member = flock.stop_queue.at[turn]
        ray = _ray(flock, member)
        flock.leaf_queue.at[flock.at_leaves], flock.stop_queue.at[between] = member, member
        at_leaf = _one_if(leaf_count(ray.link) > 0)
        flock.at_leaves += at_leaf
        between += _one_if(ray.top > ray.bottom) - at_leaf
    flock.stopped = 0
    for turn in range(between):
        member = flock.stop_queue.at[turn]
        ray = _ray(flock, member)
        ray.link, ray.entered = ti.select(ray.link == NOTHING, LEAVE_INSTANCE, ray.link), 0
        steps.change_space(world, ray, rays.origins[ray.place], rays.directions[ray.place])
        _file(flock, member, ray.link)


@func
def _find_hits(world: World, flock: Static) -> int:
    """Gives their count. `candidates` then names each by its turn and lane, and `packs` holds its place."""
    packs, candidates, count = flock.packs, flock.candidates, 0
    for turn in range(flock.at_leaves):
        met, x, y, z = steps.meet_pack(world, _ray(flock, flock.leaf_queue.at[turn]))
        for row, lanes in ti.static(enumerate(x + y + z)):
            store_lanes(packs, _PACK * turn + 8 * row, lanes)
        candidates.at[count] = turn << 8 | met
        count += _one_if(met != 0)

    # A pack with several candidates goes to the back of the queue. Those that are hits go to the front.
    taken, hits = 0, 0
    while taken < count:
        word = candidates.at[taken]
        turn, lane = word >> 8, top_bit(word & 255)
        candidates.at[count] = word ^ (1 << lane)
        taken, count = taken + 1, count + _one_if((word & 255) != 1 << lane)
        first = _PACK * turn + lane
        rows = [packs.at[first + 8 * row] for row in ti.static(range(9))]
        is_met, place = steps.meet_triangle(
            _ray(flock, flock.leaf_queue.at[turn]), rows[:3], rows[3:6], rows[6:]
        )
        for row in ti.static(range(4)):
            packs.at[first + 8 * row] = place[row]
        candidates.at[hits] = turn << 3 | lane
        hits += _one_if(is_met)
    return hits


@func
def _visit_leaves(world: World, rays: Rays, flock: Static) -> None:
    for hit in range(_find_hits(world, flock)):
        turn, lane = flock.candidates.at[hit] >> 3, flock.candidates.at[hit] & 7
        ray = _ray(flock, flock.leaf_queue.at[turn])
        place = [flock.packs.at[_PACK * turn + lane + 8 * row] for row in ti.static(range(4))]
        if place[0] <= ray.distance:
            number, was_open = steps.number_in_pack(world, ray, lane), ray.triangle == MISS
            steps.offer(world, rays, ray.place, ray, number, place)
            if ti.static(not flock.query.any_hit):
                _drop_beyond(flock, ray)
            elif was_open & (ray.triangle != MISS) & ((ray.entered | (number & MASKED)) == 0):
                if blockers.is_served(flock.blockers, rays, ray.place):
                    blockers.learn(flock.blockers, world, ray, lane, ti.abs(place[3]))

    for turn in range(flock.at_leaves):
        member = flock.leaf_queue.at[turn]
        ray = _ray(flock, member)
        more, top = steps.has_more_packs(ray.link), ray.top
        link = ti.select(more, steps.next_pack(ray.link), _link_at(world, flock, top - 1))
        top -= _one_if(not more)
        if ti.static(flock.query.any_hit):
            blocked = -_one_if(ray.triangle != MISS)
            link, top = link | blocked, top - ((top - ray.bottom) & blocked)
        ray.link, ray.top = link, top
        _file(flock, member, link)


@func
def _drop_beyond(flock: Static, ray: Static) -> None:
    """Take from the stack what lies beyond the best hit."""
    kept, limit = ray.bottom + 1, as_int(ray.distance) | 7
    for height in range(kept, ray.top):
        key = flock.keys.at[height]
        flock.keys.at[kept], flock.places.at[kept] = key, flock.places.at[height]
        kept += _one_if(key <= limit)
    ray.top = kept
