import itertools
import math
import subprocess
import sys

import numpy as np
import pytest
from policy_views import SIZE, ahead, cubes, random_view, view_of

from sandbox import InputError

PLAIN = (
    "instances current velocity eye axes forward bounds distance centre centre_distance radius angle pixels "
    "visible shape full_triangles full_bytes"
).split()
FROM_CHAINS = "levels triangles bytes error screen_error".split()


@pytest.mark.parametrize("seed", range(3))
def test_fields_match_a_plain_loop(seed):
    catalog, view = random_view(seed)
    eye, focal = view.camera.eye, SIZE[1] / 2 / math.tan(math.radians(30))
    for row, instance in enumerate(view.instances):
        (low, high), shape = catalog.bounds[instance], catalog.shape[instance]
        distance = math.dist(eye, np.clip(eye, low, high))
        radius, away = math.dist(low, high) / 2, math.dist(eye, (low + high) / 2)
        outside = away > radius
        error = catalog.table.errors[shape] * catalog.scale[instance]
        expected = {
            "distance": distance,
            "centre": (low + high) / 2,
            "radius": radius,
            "angle": 2 * math.degrees(math.asin(radius / away)) if outside else 180,
            "pixels": 2 * focal * radius / math.sqrt(away**2 - radius**2) if outside else math.inf,
            "levels": catalog.table.counts[shape],
            "triangles": catalog.table.triangles[shape],
            "bytes": catalog.table.bytes[shape],
            "full_triangles": catalog.table.triangles[shape, 0],
            "full_bytes": catalog.table.bytes[shape, 0],
            "error": error,
        }
        if distance:
            expected["screen_error"] = error * focal / distance
        for name, value in expected.items():
            assert np.allclose(getattr(view, name)[row], value, rtol=1e-7), name
        assert view.tagged("rock")[row] == catalog.tags["rock"][instance]


def test_inside_the_bounds_only_an_exact_level_has_no_screen_error():
    view = view_of(ahead([0], half=5))
    assert view.distance[0] == 0 and view.visible[0]
    assert view.screen_error[0, 0] == 0 and (view.screen_error[0, 1:] > 1e6).all()


def test_a_point_is_visible_exactly_when_it_projects_into_the_picture():
    points = np.random.default_rng(0).normal(size=(2000, 3)) * 50
    view = view_of(cubes(points), eye=(3, 4, 5), forward=(1, -0.4, 2))
    x, y, z = view.axes @ (points - view.eye).T
    slope = math.tan(math.radians(30))
    assert (view.visible == ((abs(x) <= 2 * slope * z) & (abs(y) <= slope * z))).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_box_with_a_visible_point_is_visible(seed):
    _, view = random_view(seed)
    seen = np.zeros(len(view), bool)
    for share in itertools.product((0.01, 0.5, 0.99), repeat=3):
        points = view.bounds[:, 0] + share * (view.bounds[:, 1] - view.bounds[:, 0])
        seen |= view_of(cubes(points), view.eye, view.forward).visible
    assert view.visible[seen].all()
    assert view.visible[~seen].mean() < 0.1


def test_an_expanded_frustum_turns_and_moves_its_sides():
    up = [(0, 100 * math.sin(a), -100 * math.cos(a)) for a in np.radians([29, 39, 41, 89, 91])]
    view = view_of(cubes([*up, (0, 0, 4), (0, 0, 6)]))
    assert view.in_frustum(degrees=10).tolist() == [1, 1, 0, 0, 0, 0, 0]
    assert view.in_frustum(degrees=90).tolist() == [1, 1, 1, 1, 0, 0, 0]
    assert view.in_frustum(margin=5).tolist() == [1, 0, 0, 0, 0, 1, 0]


@pytest.mark.parametrize("name", PLAIN + FROM_CHAINS)
def test_a_field_is_cached_read_only_and_apart_from_the_catalog(name):
    catalog = ahead([1, 2, 3], half=1)
    view = view_of(catalog)
    array = getattr(view, name)
    assert getattr(view, name) is array
    assert catalog.made_chains == (name in FROM_CHAINS)
    with pytest.raises(ValueError, match="read-only"):
        array[0] = 0
    with pytest.raises(AttributeError, match="read-only"):
        setattr(view, name, 0)
    for source in (catalog.bounds, catalog.shape, catalog.scale, *vars(catalog.table).values()):
        assert source.flags.writeable and not np.shares_memory(array, source)
    assert getattr(view.subset(np.zeros(3, bool)), name).shape[1:] == array.shape[1:]


def test_a_standard_tag_may_be_missing_but_a_typo_is_refused():
    view = view_of(ahead([1, 2], tags={"rock": [True, False]}))
    assert view.tagged("terrain").tolist() == [False, False]
    assert not view.tagged("rock").flags.writeable
    with pytest.raises(InputError, match=r"no tag 'rok'.*foliage, rock, terrain"):
        view.tagged("rok")


def test_policies_do_not_import_taichi():
    code = "import sys; from sandbox import policies; sys.exit('taichi' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
