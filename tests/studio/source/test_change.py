import pytest

from studio.errors import StepgraphError
from studio.source.change import FileChange, SourceChange


@pytest.fixture
def change(tmp_path):
    files = tuple(FileChange(tmp_path / name, b"x = 1\r\n", b"x = 2") for name in ("first.py", "second.py"))
    for file in files:
        file.path.write_bytes(file.before)
    return SourceChange("Change x", files)


def contents(change):
    return [file.path.read_bytes() for file in change.files]


def test_a_change_is_shown_applied_and_undone(change):
    assert change.diff().count("-x = 1\n+x = 2\n") == 2
    change.apply()
    assert contents(change) == [b"x = 2"] * 2
    change.inverse().apply()
    assert contents(change) == [b"x = 1\r\n"] * 2


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_bytes(b"mine"), "changed on disk"),
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.unlink(), "cannot be written"),
    ],
)
def test_one_bad_file_leaves_all_as_they_were(change, spoil, reason):
    first, second = change.files
    spoil(second.path)
    with pytest.raises(StepgraphError, match=f"second.py: .*{reason}"):
        change.apply()
    assert first.path.read_bytes() == first.before
    assert not second.path.exists() or second.path.read_bytes() != second.after


def test_a_write_that_fails_takes_back_the_earlier_ones(change):
    first, second = change.files
    # The name is legal, but that of its draft is too long.
    awkward = second.path.rename(second.path.with_name("n" * 250))
    with pytest.raises(StepgraphError, match="cannot be written"):
        SourceChange("", (first, FileChange(awkward, second.before, second.after))).apply()
    assert first.path.read_bytes() == first.before
