"""Whatever has happened to a thread file, it opens and can be browsed, or it is refused in words."""

import gzip
import json
import random
from contextlib import closing
from copy import deepcopy
from hashlib import sha256

import pytest

from engine.checkpoint.records import new_checkpoint_id
from studio.errors import StepgraphError
from studio.runner.history.catalogue import Catalogue
from studio.runner.sharing import envelope
from studio.runner.sharing.opening import import_shared_thread, read_thread_file
from tests.formats.browsing import browse
from tests.formats.remake import THREAD_FILE

CONTENTS = envelope.unpacked_file(THREAD_FILE)
ODDITIES = [
    None, True, -1, 0, 7, 10**30, 1.5, 1e300, "", "x", "a:b:c", "\ud800", "\0", "=", "k", "loop", "input", "join",
    "__start__", "../x", [], [[]], ["=", 1], ["[", ["k", 0, 99]], ["^", None], {}, {"$": "int", "v": "z"}, {"$": 1},
    {"$": "message", "v": {"type": [], "tool_calls": [1]}}, {"$": "dict", "v": [1]}, {"$": "parts", "v": ["0"]},
    {"$": "quote", "path": ["log"], "v": None}, {"$": "ndarray", "v": "AAAA", "dtype": "<i8", "shape": [9, 9]},
]  # fmt: skip


def sealed_as_is(body, **heading):
    heading = {"format": "stepgraph thread", "version": 1, "sha256": sha256(body).hexdigest()} | heading
    return gzip.compress(json.dumps(heading).encode() + b"\n" + body, 1)


def places_in(tree):
    for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ():
        yield tree, key
        yield from places_in(item)


def mutated(dice):
    contents = deepcopy(CONTENTS)
    places = list(places_in(contents))
    (holder, key), (other, other_key), way = dice.choice(places), dice.choice(places), dice.random()
    if way < 0.15:
        del holder[key]
    elif way < 0.25 and isinstance(holder, list):
        holder.insert(dice.randrange(len(holder)), deepcopy(holder[key]))
    elif way < 0.5:
        holder[key] = deepcopy(dice.choice([each[name] for each, name in places if name == key]))
    else:
        holder[key] = deepcopy(other[other_key] if way < 0.6 else dice.choice(ODDITIES))
    return sealed_as_is(json.dumps(contents).encode())


def opens(file):
    try:
        shared = read_thread_file(file)
    except StepgraphError as error:
        assert str(error).startswith(f"{file}: ") and str(error).endswith(("another copy.", "open it."))
        assert str(error).isprintable()
        return False
    with closing(Catalogue(":memory:")) as catalogue:
        browse(catalogue, import_shared_thread(catalogue, shared, shared.graph, file.parent))
    return True


def test_each_mutation_under_a_right_checksum_is_browsed_or_refused(tmp_path):
    file, outcomes = tmp_path / "odd.stepgraph", []
    for seed in range(200):
        file.write_bytes(mutated(random.Random(seed)))
        outcomes.append(opens(file))
    assert 30 < sum(outcomes) < 170


def test_damage_in_transit_is_never_read_as_another_thread(tmp_path):
    file, whole, dice = tmp_path / "cut.stepgraph", THREAD_FILE.read_bytes(), random.Random(0)
    # Past gzip's own heading, whose date and system nothing depends on.
    for at in dice.sample(range(10, len(whole) - 9), 100):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            file.write_bytes(content)
            assert not opens(file)


def with_steps(*changes):
    contents = deepcopy(CONTENTS)
    for change in changes:
        last = contents["steps"][-1]
        contents["steps"].append(last | {"id": new_checkpoint_id(last["id"]), "parent": last["id"], "change": change})
    return contents


def doubling_list():
    doublings = (["{", {"x": ["[", ["k", 0, 2**power], ["k", 0, 2**power]]}] for power in range(60))
    return with_steps(["{", {"x": ["=", ["y" * 10_000]]}], *doublings)


def doubling_text():
    sizes = (10_000 * 2**power for power in range(40))
    return with_steps(["{", {"x": ["=", "y" * 10_000]}], *(["{", {"x": ["~", 0, size, "", size]}] for size in sizes))


def doubling_parts():
    contents = deepcopy(CONTENTS)
    contents["parts"] |= {str(n): {"$": "parts", "v": [str(n + 1)] * 2} for n in range(60)} | {"60": ["y"]}
    contents["calls"][0]["request"][2] = {"$": "parts", "v": ["0"]}
    return contents


def many_quotes():
    contents = with_steps(["{", {"x": ["=", "y" * 100_000]}])
    contents["steps"][-1]["routes"] = [["a", "b", "goto", None, [[{"$": "quote", "path": ["x"], "v": None}] * 2_000]]]
    return contents


def replaced(old, new):
    return lambda: json.loads(json.dumps(CONTENTS).replace(old, new))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not a thread file"),
        (lambda: b"SQLite format 3\0", "not a thread file"),
        (lambda: sealed_as_is(b"anything", version=2), "has format 2, and this Stepgraph reads format 1. Upgrade"),
        (lambda: sealed_as_is(json.dumps(CONTENTS).encode(), sha256="0"), "do not match its checksum"),
        (lambda: sealed_as_is(b" " * (envelope.MOST_BYTES + 1)), "larger than a thread file may be"),
        (lambda: sealed_as_is(b"[" * 100_000), "nested too deeply"),
        (lambda: with_steps(["{", {"x": ["=", json.loads("[" * 200 + "]" * 200)]}]), "more than 160 levels deep"),
        (doubling_list, "would grow past 100 MB"),
        (doubling_text, "would grow past 100 MB"),
        (doubling_parts, "would grow past 100 MB"),
        (many_quotes, "would grow past 100 MB"),
        (replaced('"graph.py"', '"../../notes.txt"'), "a file outside its project"),
        (replaced('"graph.py"', '"C:/notes.txt"'), "a file outside its project"),
        (
            replaced('"withheld": []', '"withheld": [{"path": ["context", "tone"], "variable": "KEY"}]'),
            "ask for variables",
        ),
    ],
)
def test_a_refusal_names_its_cause(make, cause, tmp_path):
    file, made = tmp_path / "bad.stepgraph", make()
    file.write_bytes(made if isinstance(made, bytes) else sealed_as_is(json.dumps(made).encode()))
    with pytest.raises(StepgraphError, match=cause):
        read_thread_file(file)
