"""`feedback` and `oracle` in studies."""

import pytest
from study_scenes import assert_same_figures, compare, down_the_street, street

from sandbox import Lighting, Mesh, Scene, paths
from sandbox.study.measuring.worker import Worker
from tests.oracles import affine, closed_sphere

SPECS = ["feedback:0.004", "oracle:0.004"]


def test_what_is_resident_does_not_depend_on_what_measures_it():
    first = down_the_street(SPECS, frames=10).frames
    second = down_the_street([*SPECS, "level"], frames=10, seeds=3, seed=5, size=(16, 9), bounces=2).frames
    columns = ["policy", "bytes", "instances", "builds", "evictions", "tiles_built"]
    assert first[columns].equals(second[columns][: len(first)])
    assert first["instances"].nunique() > 1 and not first["error"].equals(second["error"][: len(first)])


def test_a_resumed_study_has_the_same_figures(tmp_path, monkeypatch):
    whole, measure = down_the_street(SPECS, frames=8), Worker.measure

    def interrupted(self, path, frame, names):
        if frame == 5:
            raise KeyboardInterrupt
        return measure(self, path, frame, names)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Worker, "measure", interrupted)
        down_the_street(SPECS, frames=8, folder=tmp_path)
    assert_same_figures(down_the_street(SPECS, frames=8, folder=tmp_path), whole)


def test_it_beats_a_radius_that_pays_for_what_is_buried():
    base, path = street(), paths.waypoints([(0, 1.6, 4), (0, 1.6, -5)], frames=10)
    places = [*base.transforms, affine(1, (0, -3, 0))]
    scene = Scene([*base.meshes, Mesh(*closed_sphere(4))], [*base.instance_mesh, 2], places)
    table = compare(scene, ["feedback:0.005", "radius:20"], path, lighting=Lighting(), size=(32, 18)).table
    assert (table.loc[0, ["mean_bytes", "error"]] < 0.5 * table.loc[1, ["mean_bytes", "error"]]).all()
