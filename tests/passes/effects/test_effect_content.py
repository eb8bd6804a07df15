import pickle
from pathlib import Path

import numpy as np
import pytest
from stages import ABOVE, Stage, floor

import sandbox
from kernels import launch
from sandbox import InputError, Scene, passes
from sandbox.scene import effects as fx
from sandbox.scene.pieces import cut

ALL = (fx.Decal(), fx.GroundEffect(), fx.Water(drips=[(0, 0)]), fx.Fog(height=2), fx.Glow(), fx.fire())


def test_effects_stay_with_their_scene():
    scene = sandbox.load(Path(__file__).parents[3] / "data/cornell.obj").replaced(effects=list(ALL))
    pieces = cut(scene, 0.5, 4).scene
    assert pieces is not scene
    for other in (scene.replaced(name="other"), scene.at(3), pieces, pickle.loads(pickle.dumps(scene))):
        assert other.effects == ALL
    moved = scene.transformed([[0, 0, 2, 1], [0, 2, 0, 2], [-2, 0, 0, 3], [0, 0, 0, 1]])
    assert all(e.position == (1, 2, 3) and e.scale == pytest.approx(2) for e in moved.effects)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fx.Decal(normal=(0, 0, 0)), "normal must not be zero"),
        (lambda: fx.Decal(texture="blood.png"), "a Texture or one of splat"),
        (lambda: fx.Decal(size=(1, 2, 3)), "size must have shape"),
        (lambda: fx.Glow(shape="torus"), "one of ball, box, cone"),
        (lambda: fx.Fog(density=-1), "density must be between"),
        (lambda: fx.Water(drips=[(5, 0)]), "within its size"),
        (lambda: fx.Water(fade=100), "within 50 wavelengths"),
        (lambda: fx.smoke((0, np.nan, 0)), "position must be finite"),
        (lambda: Scene(floor(), effects=[fx.Fog(), fx.Fog()]), "only one Fog"),
        (lambda: Scene(floor(), effects=fx.smoke(rate=1e4)), "particles alive"),
        (lambda: Scene(floor(), effects=["fog"]), "must be Effect objects"),
    ],
)
def test_bad_effects_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_scene_without_effects_gets_none_and_launches_nothing(monkeypatch):
    def look(shot, light, surfaces):
        monkeypatch.setattr(launch._Kernel, "__call__", lambda *_: pytest.fail("a kernel was launched"))
        for name in ("ground_effects", "glass", "fog", "god_rays", "glow_volumes", "sprites"):
            assert getattr(passes, name)(shot, light, surfaces) is light
        assert passes.water(shot, passes.decals(shot, surfaces), passes.ripples(shot)) is surfaces
        assert passes.particles(shot) is passes.ground_texture(shot) is None
        assert passes.distort(shot, light, passes.heat_haze(shot, surfaces)) is light
        with pytest.raises(InputError, match="the light must be 65 x 49"):
            passes.fog(shot, passes.Buffer.of_size(2, 2), surfaces)
        with pytest.raises(InputError, match="what the probes pass gives"):
            passes.glass(shot, light, surfaces, probes=light)
        monkeypatch.undo()

    Stage(floor())(look, ABOVE)
