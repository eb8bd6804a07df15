"""Bounce rays in other people's scenes, beside Embree."""

import numpy as np
import pytest

from benchmarks.workloads import SCENES, bounce, camera_directions, load_view
from sandbox import RayCaster
from tests.oracles import ROUNDING, scene_size, world_triangles


def embree_hits(corners, origins, directions):
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    peer = EmbreeScene()
    TriangleMesh(peer, np.float32(corners))
    found = peer.run(np.float32(origins), np.float32(directions), output=1)
    return found["primID"], np.where(found["primID"] < 0, np.inf, found["tfar"])


def plane_distances(corners, origins, directions):
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    return ((corners[:, 0] - origins) * normals).sum(axis=1) / (directions * normals).sum(axis=1)


@pytest.mark.parametrize("name", SCENES)
def test_bounce_rays_agree_with_embree(assets, name):
    """Two triangles are one answer if, in float64, the ray meets both at one place: surfaces coincide."""
    pytest.importorskip("embreex")
    scene, camera = load_view(assets, name)
    origins, directions = bounce(scene, np.array(camera.eye), camera_directions(camera, (400, 250)))
    assert len(origins) > 30_000
    caster, (corners, starts), centre = RayCaster(scene), world_triangles(scene), scene.bounds.mean(axis=0)
    hits = caster.intersect(origins, directions)
    ours = np.where(hits.hit, starts[hits.instance] + hits.triangle, -1)
    theirs, their_t = embree_hits(corners - centre, origins - centre, directions)

    # A ray that starts in a room's very corner lies on the next wall. Embree counts t = 0, and we do not.
    fair = their_t != 0
    assert fair.mean() > 0.999

    same, both = ours == theirs, hits.hit & (theirs >= 0)
    rivals, tolerance = both & ~same, ROUNDING * scene_size(scene)
    first, second = (
        plane_distances(corners[rows[rivals]], origins[rivals], directions[rivals]) for rows in (ours, theirs)
    )
    agree = same.copy()
    agree[rivals] = np.abs(first - second) < tolerance
    print(f"{name}: {fair.sum()} of {len(fair)} rays, {same[fair].mean():.5%} same triangle")
    print(f"{agree[fair].mean():.5%} same place")
    assert agree[fair].mean() >= 0.9999
    assert (caster.occluded(origins, directions) == (theirs >= 0))[fair].mean() >= 0.9999
    assert np.quantile(np.abs(hits.t[both & fair] - their_t[both & fair]), 0.999) < tolerance
