from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.errors import StepgraphError
from studio.text.exact import decode, encode, retyped, shown
from studio.text.splice import LineMap

PATH = Path("graph.py")
WORDS = st.text("ab \t\u00a0\u2028\u2029\ufdd0\x0c\x85中🙂", max_size=4)
LINES = st.lists(st.tuples(WORDS, st.sampled_from(["\n", "\r\n", "\r"])), min_size=1, max_size=8)


@given(st.sampled_from(["", "\ufeff"]), LINES, st.data())
def test_an_edit_shows_as_typed_and_leaves_other_lines_alone(mark, parts, data):
    lines = [f"{number}{words}{end}" for number, (words, end) in enumerate(parts)]
    index = data.draw(st.integers(0, len(lines) - 1))
    on_screen = [shown(line) for line in lines]
    on_screen[index] = data.draw(st.sampled_from(["", "x\n", "x\ny\n", f"x{on_screen[index]}y\n"]))
    text = retyped(mark + "".join(lines), "".join(on_screen))
    assert shown(text) == "".join(on_screen)
    assert text.startswith(mark + "".join(lines[:index])) and text.endswith("".join(lines[index + 1 :]))


@pytest.mark.parametrize("content", [b"\xef\xbb\xbf\r\ncaf\xc3\xa9\r\n", b"# coding: latin-1\ncaf\xe9\n"])
def test_files_are_decoded_as_python_does_and_written_back_the_same(content):
    text = decode(content, PATH)
    assert (shown(text).split("\n")[1:], encode(text, PATH)) == (["café", ""], content)


def test_a_character_that_the_encoding_lacks_is_named_with_its_line():
    with pytest.raises(StepgraphError, match=r"graph\.py:2: iso-8859-1 has no '中'"):
        encode("# coding: latin-1\nx = '中'\n", PATH)


def test_lines_are_followed_through_insertions_and_removals():
    moved = LineMap("a\nb\nc\nd\ne", "a\nnew\nnew\nb\nd\ne")
    assert [moved[line] for line in range(1, 6)] == [1, 4, 5, 5, 6]
