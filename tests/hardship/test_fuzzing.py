"""Seeded fuzzing of the codec and of the line between runner and worker. STEPGRAPH_FUZZ=100 runs 100 times as much."""

import json
import os
import sys
from contextlib import closing
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.checkpoint.decoder import decode
from engine.checkpoint.encoder import encode
from engine.checkpoint.rows import pack, to_json, unpack
from engine.errors import HistoryError
from engine.worker.protocol.inquiries import (
    Evaluate,
    Evaluated,
    FindHit,
    Outcome,
    SearchStore,
    TryEdit,
    TryNode,
    Unanswered,
)
from engine.worker.protocol.loading import Imported, LibraryImport, Loaded
from engine.worker.protocol.running import (
    CallsHeld,
    Printed,
    Proceed,
    Progressed,
    ReplyBegun,
    ReplyPiece,
    RunEnded,
    SetBreakpoints,
    StartRun,
    Stop,
    Streamed,
    UnrecordedCall,
)
from engine.worker.protocol.wire import to_line
from studio.project.project import find_project
from studio.runner.runner import Runner
from studio.runner.workers import worker
from studio.values.plain import plain
from studio.values.preview import preview
from tests.engine.checkpoint.samples import SAMPLES, anatomy
from tests.projects import write_graph

SCALE = int(os.environ.get("STEPGRAPH_FUZZ", "1"))
JUNK = [None, True, -1, 2**70, 1.5, "", "x", "\ud800", "\0", [], [[]], [None], {}, {"$": 1}, {"$": "set"}, {"v": []}]

pytestmark = pytest.mark.timeout(120 * SCALE)

texts = st.text(st.characters() | st.sampled_from("\ud800\udc00\0$"), max_size=8) | st.sampled_from(["$", "v", "class"])
keys = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), texts, st.binary(max_size=4), st.uuids(),
    st.datetimes(), st.times(), st.timedeltas(), st.fractions(), st.decimals(allow_nan=False), st.ip_addresses(),
)  # fmt: skip
values = st.recursive(
    keys | st.floats() | st.complex_numbers(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys | texts, inner) | st.sets(keys),
    max_leaves=12,
)


def mutated(tree, random):
    """With one part, at any depth, replaced, left out or doubled."""
    places = list(tree) if type(tree) is dict else range(len(tree)) if type(tree) is list else ()
    if not places or random.random() < 0.1:
        is_cut = type(tree) is str and random.random() < 0.5
        return tree[: random.randint(0, len(tree))] if is_cut else random.choice([*JUNK, [tree], [tree, tree]])
    copy, place = tree.copy(), random.choice(places)
    if random.random() < 0.15:
        del copy[place]
    else:
        copy[place] = mutated(tree[place], random)
    return copy


def garbled(line, random):
    if random.random() < 0.7:
        return json.dumps(mutated(json.loads(line), random)).encode() + b"\n"
    start = random.randrange(len(line))
    return line[:start] + random.randbytes(random.randrange(4)) + line[start + random.randrange(4) : -1] + b"\n"


@settings(max_examples=100 * SCALE)
@given(values)
def test_any_value_comes_back_from_its_bytes_and_can_be_shown(value):
    tree = json.loads(unpack(pack(to_json([encode(value)]))))[0]
    assert anatomy(decode(tree)) == anatomy(value)
    assert len(preview(tree, 40)) <= 40
    json.dumps(plain(tree), allow_nan=False)


@pytest.mark.filterwarnings("ignore")
def test_a_mangled_value_is_read_or_refused():
    random, trees, refused = Random(1), [encode(each) for each in SAMPLES.values()], 0
    for _ in range(3_000 * SCALE):
        try:
            decode(mutated(random.choice(trees), random))
        except HistoryError:
            refused += 1
    assert refused
    with pytest.raises(HistoryError):
        decode({"$": "ndarray", "dtype": [], "shape": [-1], "v": ""})


SPEAKER = """
    def speak(state):
        line = sys.stdout._send.__self__
        with line._lock:
            line._events.write(state.get("value", "").encode("latin-1"))
            line._events.flush()

    graph = chain(speak=speak).compile()
    """


@pytest.fixture
def runner(tmp_path):
    with closing(Runner(find_project(write_graph(tmp_path, SPEAKER)), None)) as runner:
        yield runner


def until(runner, wanted):
    while not isinstance(event := runner.wait(), wanted):
        pass
    return event


def speak(runner, line):
    runner.submit(StartRun("t", [{"value": line.decode("latin-1")}]))
    return until(runner, RunEnded)


def events_like(loaded):
    begun, piece = ReplyBegun("r", ("speak",), "c"), ReplyPiece("r", "text", "hi")
    return [
        Printed("hi", "task", ("speak",)),
        Progressed((("speak",),)),
        Streamed((begun,), (piece,), ("r",)),
        CallsHeld(UnrecordedCall(1, ("speak",), "a", "b", ()), 1),
        Evaluated((Outcome("c", [1]),)),
        Imported((LibraryImport("json", [], {}, [], False),)),
        loaded,
    ]


def test_whatever_a_worker_says_the_run_ends_and_the_next_one_works(runner):
    runner.load()
    random, lines = Random(2), [to_line(each) for each in events_like(until(runner, Loaded))]
    endings = [speak(runner, garbled(random.choice(lines), random)) for _ in range(8 * SCALE)]
    assert all(each.status == "done" or "garbled" in each.failure.message for each in endings)
    for line in (b"[" * 100_000 + b"\n", b"no line end", to_line(Stop())):
        assert "garbled" in speak(runner, line).failure.message
    assert speak(runner, to_line(Unanswered("Nobody asked."))).status == "done"


def test_a_line_without_end_is_not_read_to_its_end(runner, monkeypatch):
    monkeypatch.setattr(worker, "LONGEST_LINE", 100_000)
    assert "more than 100,000 bytes" in speak(runner, b"x" * 200_000).failure.message


def test_what_the_interpreter_prints_as_it_starts_is_only_output(runner, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('[\"PreloadRejected\", {}]\\nno line end', end='')")
    (tmp_path / ".env").write_text(f"PYTHONPATH='{tmp_path}'")
    runner.load()
    assert [runner.wait().text, runner.wait().text] == ['["PreloadRejected", {}]' + os.linesep, "no line end"]
    assert speak(runner, b"").status == "done"


def test_whatever_a_worker_is_asked_it_answers_or_ends(runner, monkeypatch):
    requests = [
        Evaluate("t", "value", [["", "c"]]),
        FindHit("t", "", "c", [{"kind": "before", "node": ["speak"]}]),
        SearchStore("a", ["b"], 3),
        TryEdit({"thread": "t", "values": {"value": 1}}),
        TryNode("t", ["speak"], {"value": ""}),
        SetBreakpoints([{"kind": "when", "condition": "False"}]),
        Proceed("step"),
    ]
    monkeypatch.setattr(worker, "to_line", lambda request: request if type(request) is bytes else to_line(request))
    random, answers = Random(3), []
    for _ in range(10 * SCALE):
        assert speak(runner, b"").status in ("done", "failed")
        while runner.is_loading:
            runner.wait()
        runner._worker.send(garbled(to_line(random.choice(requests)), random))
        runner.ask(Evaluate("t", "1", []), answers.append)
        while not answers:
            runner._take()
        answers.clear()
    runner.load()
    assert speak(runner, b"").status == "done"


def test_a_request_that_cannot_be_written_fails_its_run(runner):
    deep = []
    for _ in range(sys.getrecursionlimit()):
        deep = [deep]
    runner.submit(StartRun("t", [{"value": "", "log": deep}]))
    assert "could not be sent" in until(runner, RunEnded).failure.message


def test_the_window_goes_on_after_a_garbled_line(person, tmp_path):
    person.start(write_graph(tmp_path, SPEAKER))
    value = person.space.input.form.control("value")
    person.type_into(value, "nonsense")
    person.press("F5")
    person.wait_until(lambda: (moment := person.space.session.moment) and moment.failure)
    assert "garbled" in person.space.session.moment.failure.message
    person.press("Ctrl+T")
    person.open_side("Input")
    person.type_into(value, "")
    person.wait_until(lambda: person.space.stepping.can_run)
    person.press("F5")
    person.sees("Done")
