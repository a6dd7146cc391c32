"""What became of a row, read from its thread."""

import time
from typing import NamedTuple

from engine.checkpoint.history import History
from engine.checkpoint.masks import with_keys_hidden
from engine.constants import START
from engine.worker.protocol.faults import Failure
from studio.runner.batches.records import Batch, BatchRow, RowStatus
from studio.runner.threads.tasks import names_of, open_questions, pending_at_any_depth
from studio.runner.threads.thread import ROOT, Thread
from studio.values.changes import same
from studio.values.messages import is_conversation
from studio.values.preview import preview
from studio.values.questions import read_question
from studio.values.tags import MISSING, Tree, payload

_LINE = 200
_MOST_KEYS = 12


class Detail(NamedTuple):
    input: Tree
    """Plain JSON. The result and the questions are tagged."""
    result: Tree = None
    questions: tuple[Tree, ...] = ()
    failure: Failure | None = None
    ended: float = 0
    made_ids: tuple[str, ...] | None = None
    """Those that its worker saw being generated. None where it ended somewhere else."""


def ended_row(
    history: History, batch: Batch, row: BatchRow, input: Tree, status: RowStatus, failure: Failure | None
) -> tuple[BatchRow, Detail]:
    thread = Thread(history, row.thread)
    state = thread.stored_values(thread.latest) if thread.latest else {}
    result = state.get(ROOT, {key: state[key] for key in batch.output_keys if key in state})
    tasks = list(pending_at_any_depth(thread, thread.latest)) if thread.latest and status != "done" else []
    questions = [question for _, question in open_questions(tasks)]
    due = names_of([task.path for task in tasks if task.status != "ran"])
    if failure:
        node = names_of([failure.node]) if failure.node not in ((), (START,)) else due.replace(START, "")
        outcome = f"{node}: {failure.message}" if node else failure.message
    elif questions:
        outcome = f"{due} asks: {with_keys_hidden(read_question(questions[0]).title)}"
    elif status == "done":
        outcome = gist(result, input)
    else:
        outcome = f"before {due}" if due else ""
    spent = thread.calls.totals()
    row = row._replace(
        status=status, outcome=_line(outcome), input_tokens=spent.input_tokens, output_tokens=spent.output_tokens
    )
    return row, Detail(input, result, tuple(each.value for each in questions), failure, time.time())


def gist(value: Tree, known: Tree = None) -> str:
    """A line about an input or a result. It leaves out the keys that are as in `known`, and all but a last message."""
    value, known = with_keys_hidden([value, known])
    if not isinstance(value, dict) or payload(value) is not value:
        return _line(_briefly(value))
    known = known if isinstance(known, dict) else {}
    news = {key: each for key, each in value.items() if not same(each, known.get(key, MISSING))} or value
    parts = sorted(news.items(), key=lambda part: not is_conversation(part[1]))

    def described(key: str, part: Tree) -> str:
        needs_no_key = is_conversation(part) or (len(parts) == 1 and isinstance(part, str))
        return _briefly(part) if needs_no_key else f"{key}: {preview(part)}"

    return _line(" · ".join(described(*part) for part in parts[:_MOST_KEYS]))


def _briefly(value: Tree) -> str:
    if isinstance(value, str):
        return value
    return preview(payload(value)[-1] if is_conversation(value) else value, _LINE)


def _line(text: str) -> str:
    words = " ".join(text[: _LINE * 4].split())[:_LINE]
    return "".join(filter(str.isprintable, words))
