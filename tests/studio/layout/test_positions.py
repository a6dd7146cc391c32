import pytest

from studio.errors import StepgraphError
from studio.layout.positions import FILE_NAME, load_positions, save_positions


def test_positions_are_kept_by_graph(tmp_path):
    positions = {("研究", 'a/"b"\n'): (1, -2), ("a",): (30, 40)}
    save_positions(tmp_path, "first", positions)
    save_positions(tmp_path, "second", {("a",): (5.4, 5.6)})
    assert load_positions(tmp_path, "first") == positions
    assert load_positions(tmp_path, "second") == {("a",): (5, 6)}
    assert load_positions(tmp_path, "third") == {}


def test_the_file_is_sorted_with_one_node_to_a_line(tmp_path):
    save_positions(tmp_path, "agent", {("b",): (3, 4), ("a",): (1, 2)})
    assert (tmp_path / FILE_NAME).read_text().splitlines() == [
        "{",
        '  "version": 1,',
        '  "graphs": {',
        '    "agent": [',
        '      {"node": ["a"], "x": 1, "y": 2},',
        '      {"node": ["b"], "x": 3, "y": 4}',
        "    ]",
        "  }",
        "}",
    ]


def test_saving_no_positions_leaves_no_file(tmp_path):
    save_positions(tmp_path, "agent", {("a",): (1, 2)})
    save_positions(tmp_path, "agent", {})
    assert list(tmp_path.iterdir()) == []


def test_a_file_saved_on_windows_is_read(tmp_path):
    save_positions(tmp_path, "agent", {("a",): (1, 2)})
    file = tmp_path / FILE_NAME
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load_positions(tmp_path, "agent") == {("a",): (1, 2)}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{\n<<<<<<< HEAD\n", ":2: this is not JSON"),
        (b"\xff\x01\x80", "not JSON"),
        (b"[]", "the content is wrong"),
        (b'{"version": 1, "graphs": {"g": [{"node": ["a"], "x": NaN, "y": 0}]}}', "graphs.g.0.x is wrong"),
        (b'{"version": 2, "pages": []}', "newer Stepgraph"),
    ],
)
def test_a_damaged_or_newer_file_is_reported_and_left_alone(tmp_path, content, cause):
    file = tmp_path / FILE_NAME
    file.write_bytes(content)
    with pytest.raises(StepgraphError, match=cause):
        load_positions(tmp_path, "g")
    with pytest.raises(StepgraphError, match=FILE_NAME):
        save_positions(tmp_path, "g", {("a",): (1, 2)})
    assert file.read_bytes() == content
