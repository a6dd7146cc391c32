"""`add_messages` merges as LangGraph's does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessageChunk, HumanMessage, RemoveMessage
from langgraph.graph import add_messages as oracle

from engine.graph import add_messages

MAKERS = {
    "object": lambda id, text: HumanMessage(text, id=id),
    "chunk": lambda id, text: AIMessageChunk(text, id=id),
    "dict": lambda id, text: {"role": "user", "content": text, "id": id},
    "tuple": lambda id, text: ("user", text),
    "without an id": lambda id, text: HumanMessage(text),
    "removal": lambda id, text: RemoveMessage(id),
    "removal of all": lambda id, text: RemoveMessage("__remove_all__"),
}


def outcome(reducer, old, new):
    try:
        merged = reducer(*([MAKERS[kind](id, f"{id}{n}") for n, (kind, id) in enumerate(each)] for each in (old, new)))
    except ValueError:
        return "refused"
    return [(type(each), each.content, each.id if len(each.id) == 1 else "made up") for each in merged]


def recipes(kinds, **options):
    return st.lists(st.tuples(st.sampled_from(kinds), st.sampled_from("abcd")), max_size=4, **options)


@given(recipes(list(MAKERS)[:5], unique_by=lambda recipe: recipe[1]), recipes(list(MAKERS)))
def test_any_merge_is_as_langgraphs(old, new):
    assert outcome(add_messages, old, new) == outcome(oracle, old, new)


def test_the_old_list_is_left_as_it_was():
    old = [HumanMessage("a", id="a")]
    assert len(add_messages(old, "b")) == 2
    assert add_messages(old, RemoveMessage("a")) == []
    assert old == [HumanMessage("a", id="a")]


def test_an_unknown_format_is_named():
    with pytest.raises(ValueError, match="'yaml' is not known"):
        add_messages([], "a", format="yaml")
