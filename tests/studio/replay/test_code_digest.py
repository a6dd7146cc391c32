"""Which edits make a tool's record stale."""

import sys
from importlib import import_module, invalidate_caches
from itertools import count

import pytest

from engine.worker.calls.code_digest import digest_of

FILES = {
    "__init__.py": "",
    "rates.py": "TAX = 0.2\nUNUSED = 1\ndef gross(net):\n    return net * (1 + TAX)\n",
    "late.py": "def stamp():\n    return 'late'\ndef other():\n    return 'apart'\n",
    "starred.py": "SIGN = '$'\n",
    "main.py": '''
from langchain_core.tools import BaseTool, tool
from engine.graph import START, StateGraph
from . import rates
from .starred import *

CACHE, LIMITS = {}, {"most": 5}
LIMITS["least"] = 1

def think(state):
    return {"answer": "thought"}

def route(state):
    return "left"

inner = StateGraph(dict)
inner.add_node(think).add_edge(START, "think")
expert = inner.compile()

class Shop:
    def price(self):
        return 10

@tool
def quote(net: float) -> str:
    """Quotes."""
    from .late import stamp
    CACHE[net] = rates.gross(net) + Shop().price()  # Kept.
    return SIGN + stamp() + str(LIMITS) + expert.invoke({})["answer"]

def make(factor, agent):
    offsets = {"by": 3}
    def unrelated():
        return "nested router"
    @tool
    def scale(n: int) -> int:
        """Scales."""
        return n * factor + offsets["by"] + agent.invoke({})
    return scale

class Search(BaseTool):
    name: str = "search"
    description: str = "Searches."
    depth: int
    def _run(self):
        return self.deeper()
    def deeper(self):
        return "deep"

TOOLS = [quote, make(7, expert), Search(depth=4)]
outer = StateGraph(dict).add_node("expert", expert).add_conditional_edges(START, route)
''',
}
_names = count()


@pytest.fixture
def tools_with(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def tools_with(old="", new=""):
        assert any(old in text for text in FILES.values())
        (package := tmp_path / f"reached_{next(_names)}").mkdir()
        for name, text in FILES.items():
            (package / name).write_text(text.replace(old, new), encoding="utf-8")
        invalidate_caches()
        return import_module(f"{package.name}.main").TOOLS

    return tools_with


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("0.2", "0.3", "quote"),
        ("1 + TAX", "2 + TAX", "quote"),
        ("'late'", "'later'", "quote"),
        ("'$'", "'€'", "quote"),
        ('"least"] = 1', '"least"] = 2', "quote"),
        ("return 10", "return 11", "quote"),
        ('"thought"', '"pondered"', "quote scale"),
        ("make(7", "make(8", "scale"),
        ('"by": 3', '"by": 4', "scale"),
        ('"deep"', '"deeper"', "search"),
        ("depth=4", "depth=5", "search"),
        ('"left"', '"right"', ""),
        ("nested router", "another router", ""),
        ("UNUSED = 1", "UNUSED = 2", ""),
        ("'apart'", "'elsewhere'", ""),
        ("# Kept.", "\n\n    # Reworded.", ""),
    ],
)
def test_only_an_edit_to_what_a_tool_reaches_changes_its_digest(tools_with, old, new, stale):
    pairs = zip(tools_with(), tools_with(old, new), strict=True)
    assert [before.name for before, after in pairs if digest_of(before) != digest_of(after)] == stale.split()


def test_what_a_tool_has_cached_or_imported_changes_nothing(tools_with):
    used, fresh = tools_with()[0], tools_with()[0]
    used.func(1)
    assert sys.modules[used.func.__module__].CACHE
    assert digest_of(used) == digest_of(fresh)
