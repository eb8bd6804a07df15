from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

from sandbox import Scene, passes
from sandbox.frames.passes.display.overlays import figures_of
from tests.passes.display.screens import buffer, emitted, flat, glowing, once, play, speckle

CARDS = [glowing((0, 1, 0), 1, (2.5, 0, 0)), glowing((1, 0, 0), 1, (-2, 0, 0), 0.4)]
PAIR = Scene(CARDS, instance_names=["other", "hero"], tags={"selected": [False, True]})
WIDE = (320, 120)


@pytest.mark.parametrize("selected", [None, "hero", ["selected"], 1, [False, True]])
@pytest.mark.parametrize("settings", [{}, {"policy": "all", "build_triangles": 1}])
def test_the_halo_lies_outside_the_silhouette_only(selected, settings):
    def work(shot):
        light, surfaces = emitted(shot)
        return light.read(), passes.outline(
            shot, light, surfaces, selected, colour=(0, 0, 1), width=0.04
        ).read()

    plain, outlined = once(work, scene=PAIR, **settings)
    distance = distance_transform_edt(plain[..., 0] == 0)
    assert (outlined == plain)[(distance == 0) | (distance > 6)].all()
    assert outlined[distance == 1, 2].min() > 0.4


def test_with_nothing_selected_there_is_no_outline():
    for scene, selected in ((Scene(CARDS), None), (PAIR, [])):
        outlined = once(lambda shot, s=selected: passes.outline(shot, *emitted(shot), s), scene=scene)
        assert np.array_equal(outlined, once(lambda shot: emitted(shot)[0], scene=scene))


def written(text, **keywords):
    return once(lambda shot: passes.interface(shot, flat(0, WIDE), text, **keywords))[..., 0]


def test_the_panel_shows_this_frames_figures_and_repeats():
    def work(shot):
        shot.record = replace(shot.record, bytes=3_000_000 * shot.number, waiting=1234 * shot.number)
        return figures_of(shot.record), passes.interface(shot, flat(0, WIDE)).read()[..., 0]

    (_, first), (lines, second) = play(work, 2, PAIR, policy="all")
    assert lines[1:] == ["2 instances, 4 triangles", "0 built, 0 evicted, 1,234 waiting"]
    assert np.array_equal(second, written("\n".join(lines))) and not np.array_equal(first, second)
    assert np.array_equal(second, play(work, 2, PAIR, policy="all")[1][1])
    timed = once(lambda shot: passes.interface(shot, flat(0, WIDE), times=True), scene=PAIR, policy="all")
    assert timed[60:].any() and not first[60:].any()


def test_the_interface_is_untouched_by_effects_and_touches_only_its_panel():
    def work(shot):
        picture = passes.aberration(shot, passes.tone_map(shot, buffer(speckle(WIDE))), strength=0.1)
        return picture.read(), passes.interface(shot, picture, "HIT", size=40).read()

    (under, over), ink = once(work), written("HIT", size=40) > 0.949
    assert ink.sum() > 300 and np.allclose(over[ink], 0.95, atol=2e-3)
    assert np.array_equal(over[:, 140:], under[:, 140:])


def test_letters_stand_upright_and_any_text_is_drawn_as_it_is():
    rows, columns = np.nonzero(written("L", size=40) > 0.5)
    assert (
        rows.mean() > (rows.min() + rows.max()) / 2 and columns.mean() < (columns.min() + columns.max()) / 2
    )
    assert len({written(text).tobytes() for text in ("e", "é", "ж", "{0}", "%s", "<b>", "$x$", "")}) == 8
    assert np.array_equal(written("a\0\ud800"), written("a??"))
    assert written(("wide " * 999 + "\n") * 999)[-20:, -20:].any()
