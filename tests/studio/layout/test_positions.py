import pytest

from studio.errors import StepgraphError
from studio.layout.positions import FILE_NAME, SavedLayout, load_layout, save_layout


def test_positions_are_kept_by_graph(tmp_path):
    positions = {("研究", 'a/"b"\n'): (1, -2), ("a",): (30, 40)}
    save_layout(tmp_path, "first", SavedLayout(positions))
    save_layout(tmp_path, "second", SavedLayout({("a",): (5.4, 5.6)}))
    assert load_layout(tmp_path, "first").positions == positions
    assert load_layout(tmp_path, "second").positions == {("a",): (5, 6)}
    assert load_layout(tmp_path, "third").positions == {}


def test_the_direction_is_kept_by_graph(tmp_path):
    save_layout(tmp_path, "first", SavedLayout({("a",): (1, 2)}, "right"))
    save_layout(tmp_path, "second", SavedLayout({("a",): (1, 2)}))
    assert [load_layout(tmp_path, name).direction for name in ("first", "second")] == ["right", "down"]


def test_the_file_is_sorted_with_one_node_to_a_line(tmp_path):
    save_layout(tmp_path, "agent", SavedLayout({("b",): (3, 4), ("a",): (1, 2)}))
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
    save_layout(tmp_path, "agent", SavedLayout({("a",): (1, 2)}))
    save_layout(tmp_path, "agent", SavedLayout({}))
    assert list(tmp_path.iterdir()) == []


def test_a_file_saved_on_windows_is_read(tmp_path):
    save_layout(tmp_path, "agent", SavedLayout({("a",): (1, 2)}))
    file = tmp_path / FILE_NAME
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert load_layout(tmp_path, "agent").positions == {("a",): (1, 2)}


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
        load_layout(tmp_path, "g")
    with pytest.raises(StepgraphError, match=FILE_NAME):
        save_layout(tmp_path, "g", SavedLayout({("a",): (1, 2)}))
    assert file.read_bytes() == content
