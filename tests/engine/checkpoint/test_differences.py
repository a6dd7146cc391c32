"""Patches rebuild exactly what they were made from, and a shadow misses no change."""

import copy
import json
from collections import OrderedDict, deque
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from engine.checkpoint.decoder import decode
from engine.checkpoint.differences import difference, patched
from engine.checkpoint.encoder import encode
from engine.checkpoint.quotes import QuotingEncoder, unquoted, with_copies_quoted
from engine.checkpoint.shadow import Shadow
from tests.engine.checkpoint.samples import Cell, Closed, Open, Plain, Recent, Stack

# JSON text tells apart what `==` does not: 1, 1.0 and True; 0.0 and -0.0; the order of keys.
exactly = json.dumps
LOOKALIKES = [0, False, 0.0, -0.0, 1, True, 1.0, None, "", "a"]

long_texts = st.lists(st.sampled_from(["a" * 40, "b" * 70, "ab", "é"]), max_size=8).map("".join)
trees = st.recursive(
    st.sampled_from(LOOKALIKES) | long_texts,
    lambda parts: st.lists(parts, max_size=6) | st.dictionaries(st.sampled_from("abcd"), parts),
    max_leaves=12,
)


@settings(max_examples=200)
@given(st.lists(trees, min_size=2, max_size=5) | st.lists(long_texts, min_size=2, max_size=5))
def test_patches_lead_through_any_series_of_trees(series):
    before = exactly(series)
    patches = json.loads(json.dumps(list(map(difference, series, series[1:]))))
    patches_before = exactly(patches)
    for index, patch in enumerate(patches):
        assert exactly(patched(series[0], *patches[: index + 1])) == exactly(series[index + 1])
        assert (patch is None) == (exactly(series[index]) == exactly(series[index + 1]))
    assert (exactly(series), exactly(patches)) == (before, patches_before)


class Editor:
    """Makes random changes, in place, anywhere inside a value."""

    def __init__(self, seed):
        self.random = Random(seed)

    def new_value(self, depth=2):
        if depth == 0 or self.random.random() < 0.4:
            return self.random.choice(LOOKALIKES)
        one, other = self.new_value(depth - 1), self.new_value(depth - 1)
        makers = [
            *(list, dict, lambda: [one, other, one], lambda: {"a": one, "b": other}, lambda: {1: one}, lambda: (one,)),
            *(lambda: dict.fromkeys(map(str, range(self.random.randint(31, 34))), 0), lambda: {1, 2}),
            *(lambda: deque([one], 3), lambda: OrderedDict(a=one, b=one), lambda: Recent(a=one, b=one)),
            *(lambda: Plain("a", [one]), lambda: Cell(one), lambda: Open(known=one), lambda: Stack("a", [one])),
            *(lambda: HumanMessage("a"), lambda: AIMessage("a", response_metadata={"a": one})),
            *(lambda: np.zeros(2), lambda: bytearray(2)),
        ]
        return self.random.choice(makers)()

    def edit(self, root):
        parts = list(parts_of(root))
        target = self.random.choice(parts)
        # A part that is there already is then shared, or is replaced by an equal copy.
        other = self.random.choice(parts)
        can_share = not any(each is target for each in parts_of(other)) and len(parts) < 40
        value = self.random.choice([other, copy.deepcopy(other)]) if can_share else self.new_value()
        self.random.choice(self._edits_of(target, self.random.choice([value, self.new_value()])))()

    def _edits_of(self, target, value):
        pick = self.random.choice
        if isinstance(target, list | deque):
            place = self.random.randrange(len(target) or 1)
            changes = [
                lambda: target.__setitem__(place, value),
                lambda: target.__setitem__(place, copy.copy(target[place])),
                lambda: target.__delitem__(place),
            ]
            return [lambda: target.append(value), target.reverse, *(changes if target else [])]
        if isinstance(target, dict):
            key = pick([*target, "a", "c", "$", 1])
            return [
                lambda: target.__setitem__(key, value),
                lambda: target.pop(key, None),
                lambda: target.__setitem__(key, target.pop(key, 0)),
                lambda: target.__setitem__(pick(["b", True]), target.pop(key, 0)),
            ]
        if isinstance(target, set):
            return [lambda: (target.discard(1), target.add(pick(LOOKALIKES))), target.clear]
        if isinstance(target, np.ndarray | bytearray):
            return [lambda: target.__setitem__(0, self.random.randrange(2))]
        return [lambda: setattr(target, pick(_SETTABLE[type(target)]), value)]


_SETTABLE = {
    Plain: ["name", "more"],
    Cell: ["value"],
    Closed: ["one", "other"],
    Open: ["known", "more", "_private"],
    HumanMessage: ["content", "id", "additional_kwargs", "more"],
    AIMessage: ["content", "response_metadata", "tool_calls"],
}


def parts_of(value):
    if isinstance(value, (list, deque, dict, set, np.ndarray, bytearray, *_SETTABLE)):
        yield value
    if isinstance(value, dict):
        inside = value.values()
    elif isinstance(value, BaseMessage):
        inside = dict(value).values()
    elif type(value) in _SETTABLE:
        inside = [getattr(value, name, None) for name in _SETTABLE[type(value)]]
    else:
        inside = value if isinstance(value, list | deque | tuple) else ()
    for each in inside:
        yield from parts_of(each)


@pytest.mark.parametrize("seed", range(60))
def test_a_shadow_follows_random_edits_in_place(seed):
    editor, shadow = Editor(seed), Shadow(describes=False)
    value = [editor.new_value()] if seed % 2 else {"a": editor.new_value()}
    first = old = shadow.follow(value)
    patches, seen = [], []
    for step in range(60):
        if step % 20 == 10:
            value, shadow = decode(old), Shadow(describes=False)
            shadow.adopt(value, old)
        for _ in range(editor.random.randint(1, 2)):
            editor.edit(value)
        new = shadow.follow(value)
        assert exactly(new) == exactly(encode(value))
        assert exactly(patched(old, shadow.change(old, new))) == exactly(new)
        assert shadow.follow(value) is new
        patches.append(json.loads(json.dumps(difference(old, new))))
        seen.append((new, exactly(new)))
        assert exactly(patched(first, *patches)) == exactly(new)
        old = new
    assert all(exactly(tree) == then for tree, then in seen)


@pytest.mark.parametrize("seed", range(12))
def test_a_shadow_follows_a_long_series_whose_items_come_and_go(seed):
    editor, shadow = Editor(seed), Shadow(describes=False)
    pick, departed = editor.random.randrange, [[]]
    items = [[editor.new_value(1)] for _ in range(80)]
    old = []
    for _ in range(40):
        for _ in range(pick(3)):
            start = pick(len(items))
            stretch = slice(start, start + pick(3))
            departed += items[stretch]
            items[stretch] = editor.random.choice([[[editor.new_value(1)]], [departed[pick(len(departed))]], []])
        editor.random.choice([*items, *departed * 5]).append(editor.new_value(0))
        value = list(items) if seed % 2 else {str(place): item for place, item in enumerate(items)}
        new = shadow.follow(value)
        assert exactly(new) == exactly(encode(value)) == exactly(patched(old, shadow.change(old, new)))
        assert not shadow.was_edited()
        old = new


@pytest.mark.parametrize("odd", [True, 2**70, float("nan"), [1]], ids=repr)
@pytest.mark.parametrize("usual", [1, 0.5, "a"])
def test_one_odd_item_in_a_long_plain_list_is_kept_as_it_is(usual, odd):
    value, expected = [usual] * 20 + [odd], exactly([usual] * 20 + [encode(odd)])
    assert exactly(encode(value)) == exactly(Shadow(describes=False).follow(value)) == expected


def test_a_heavy_item_among_many_new_ones_is_not_stored_again():
    old = [*map(str, range(50)), "a" * 5000, "b" * 5000]
    new = [*map(str, range(50, 100)), "a" * 5000 + "!", "b" * 5000]
    assert patched(old, patch := difference(old, new)) == new
    assert len(exactly(patch)) < 1000


def test_a_series_of_numbers_that_slides_on_is_not_stored_again():
    old, new = [n / 7 for n in range(500)], [n / 7 for n in range(3, 503)]
    assert difference(old, new) == ["[", ["k", 3, 500], ["a", *new[-3:]]]


@pytest.mark.parametrize("size", [3, 50])
def test_a_dict_takes_from_a_shadow_only_the_very_objects(size):
    value, shadow = {str(place): [1] for place in range(size)}, Shadow(describes=False)
    tree = shadow.follow(value)
    written = {**value, "0": [True], "new": value["1"]}
    assert exactly(shadow.tree_of(written)) == exactly(encode(written))
    assert shadow.tree_of(written)["1"] is tree["1"]


def test_a_shadow_sees_an_item_move_to_the_next_list():
    value, shadow = [[1, 1], [1]], Shadow(describes=False)
    shadow.follow(value)
    value[1].append(value[0].pop())
    assert shadow.follow(value) == [[1], [1, 1]]


@pytest.mark.parametrize("seed", range(30))
def test_quotes_of_a_state_give_back_what_was_sent(seed):
    editor = Editor(seed)
    values = {"log": [editor.new_value() for _ in range(30)], "text": "a" * 300, "tree": {"log": [editor.new_value()]}}
    shadows = {key: Shadow(describes=False) for key in values}
    state = {key: shadows[key].follow(value) for key, value in values.items()}
    altered = copy.deepcopy(values)
    editor.edit(altered)
    parts = {"some": [0, *values["log"][5:]], "inner": values["tree"]["log"], "last": values["log"][-1]}
    for sent in (values, values["log"], altered, parts, Cell(values)):
        stored = with_copies_quoted(QuotingEncoder(shadows, describes=False).encode(sent), state)
        assert exactly(unquoted(json.loads(json.dumps(stored)), state)) == exactly(encode(sent))
