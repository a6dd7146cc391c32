from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import StepgraphError
from studio.source.change import FileChange, SourceChange
from studio.text.open_files import OpenFiles
from studio.text.recovery import Recovery, Unsaved

ORIGINAL = b"\xef\xbb\xbfa = 1\r\nb = 2\n"
OWN_MOVES = ["a", "b", "\n", "erase", "save", "gesture", "undo", "redo"]


def make(move, files, buffer):
    match move:
        case "erase":
            files.type(buffer, buffer.text[:-1] or buffer.text)
        case "save":
            files.save_all()
        case "gesture":
            files.save_all()
            before = buffer.path.read_bytes()
            files.apply(SourceChange("Add", (FileChange(buffer.path, before, before + b"node\n"),)))
        case "undo":
            return files.done and files.undo()
        case "redo":
            return files.undone and files.redo()
        case _:
            files.type(buffer, buffer.text + move)
    return None


def with_open_file(folder, content=ORIGINAL):
    (file := folder / "graph.py").write_bytes(content)
    files = OpenFiles()
    return files, files.open(file)


@given(moves=st.lists(st.sampled_from(OWN_MOVES), max_size=12))
def test_undoing_everything_restores_every_byte(tmp_path_factory, moves):
    files, buffer = with_open_file(tmp_path_factory.mktemp("files"))
    for move in moves:
        make(move, files, buffer)
    while files.done:
        files.undo()
    assert (buffer.path.read_bytes(), files.unsaved) == (ORIGINAL, [])


@given(before=st.lists(st.sampled_from(OWN_MOVES), max_size=6), after=st.lists(st.sampled_from(OWN_MOVES), max_size=6))
def test_what_another_editor_saved_is_never_overwritten(tmp_path_factory, before, after):
    files, buffer = with_open_file(tmp_path_factory.mktemp("files"))
    for move in before:
        make(move, files, buffer)
    buffer.path.write_bytes(b"theirs" + b"." * 10)
    for move in after:
        with suppress(StepgraphError):
            make(move, files, buffer)
    assert buffer.path.read_bytes().startswith(b"theirs")


def test_keeping_mine_does_not_replace_a_version_that_came_after_the_warning(tmp_path):
    files, buffer = with_open_file(tmp_path)
    files.type(buffer, "mine")
    buffer.path.write_text("second")
    buffer.look_at_disk()
    buffer.path.write_text("third")
    with pytest.raises(StepgraphError, match="has changed on disk"):
        files.keep_own_version(buffer)
    assert (buffer.path.read_text(), buffer.text) == ("third", "mine")


def test_saving_all_does_not_bring_back_a_file_that_was_only_looked_at(tmp_path):
    files, buffer = with_open_file(tmp_path)
    buffer.path.unlink()
    files.save_all()
    assert not buffer.path.exists()


def test_an_unreadable_file_says_why(tmp_path):
    files, buffer = with_open_file(tmp_path, b"\n\n\xff")
    assert "cannot be decoded" in buffer.trouble and "does not exist" in files.open(tmp_path / "gone.py").trouble


def test_a_recovery_file_of_another_version_is_set_aside_and_the_rest_restored(tmp_path):
    files, buffer = with_open_file(tmp_path)
    files.type(buffer, "mine")
    Recovery(tmp_path, "one").keep([Unsaved.of(buffer)])
    (tmp_path / "unsaved" / "later.json").write_text('{"version": 2}')
    (set_aside,) = Recovery(tmp_path, "two").restore(again := OpenFiles(), lambda window: False)
    assert (set_aside.read_text(), [each.text for each in again.unsaved]) == ('{"version": 2}', ["mine"])
