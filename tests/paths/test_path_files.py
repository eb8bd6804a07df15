import pytest

from sandbox import InputError, paths

TEXT = (
    '{\n "name": "Straße [1], \\"path\\"",\n "fov": 45,\n "path": [\n  [0, 1, 0],\n  [4, 1.5, -2e0]\n ]\n}\n'
)
POINTS = [(0, 1, 0), (4, 1.5, -2)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_alike_however_it_was_saved(encoding, newline, tmp_path):
    (tmp_path / "p.json").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert paths.read(tmp_path / "p.json", frames=5) == paths.waypoints(POINTS, frames=5, fov=45)


def test_options_replace_the_defaults(tmp_path):
    (tmp_path / "p.json").write_text(TEXT, "utf-8")
    options = {"speed": 3, "fps": 12, "fov": 70}
    assert paths.from_spec(str(tmp_path / "p.json"), None, **options) == paths.waypoints(POINTS, **options)
    (tmp_path / "p.json").write_text('{"path": [[0, 0, 0]]}')
    assert paths.read(tmp_path / "p.json")[0].fov == 60


@pytest.mark.parametrize(
    "old, new, cause",
    [
        ("[4, 1.5, -2e0]", "[4, 1.5]", "line 6.*point 2 must be three numbers"),
        ("1.5", '"1.5"', "line 6.*point 2 must be three numbers"),
        ("1.5", "true", "line 6.*point 2 must be three numbers"),
        ("1.5", "NaN", "line 6.*point 2 must be finite"),
        ("1.5", "9" * 400, "line 6.*point 2 must be finite"),
        ("1.5", "1e30", "line 6.*point 2 must lie within"),
        ("[0, 1, 0],", "[0, 1, 0]", "line 6.*not valid JSON"),
        ("45", "200", "line 3.*fov must be above 0"),
        ("45", '"wide"', "line 3.*number of degrees"),
        ('"path": [', '"path": [], "old": [', "line 4.*must list points"),
        ('"path":', '"points":', 'line 1.*no "path"'),
        (TEXT, "[[0, 0, 0]]", 'no "path"'),
        (TEXT, "[" * 100_000, "nested too deeply"),
        (TEXT, "", "empty"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_is_named_with_its_file_and_line(old, new, cause, tmp_path):
    (tmp_path / "p.json").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=rf"p\.json.*{cause}"):
        paths.read(tmp_path / "p.json")


def test_a_missing_file_and_a_misspelt_name_are_told_apart(tmp_path):
    with pytest.raises(InputError, match=r"absent\.json: No such file"):
        paths.from_spec(str(tmp_path / "absent.json"), None)
    with pytest.raises(InputError, match="unknown path 'orbitt': give one of walk, orbit"):
        paths.from_spec("orbitt", None)


def test_a_scenes_view_file(assets):
    path = paths.read(assets / "scenes/interior/cornell/view.json", frames=10)
    assert (path[0].eye, path[-1].eye, path[0].fov) == ((0, 1.5, 3.4), (0.6, 1.5, -0.5), 40)
