"""The calls that a thread's tasks made to models and tools. Reading them needs neither LangChain nor a worker."""

from __future__ import annotations

import json
import zlib
from collections.abc import Sequence
from functools import cached_property

from ..errors import HistoryError
from .call_records import Call, Request, Response
from .history import History
from .records import Checkpoint, Tree, new_checkpoint_id
from .rows import pack, to_json, unpack
from .shared_parts import PromptSplitter, assembler, take_apart

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS stepgraph_calls (
        thread TEXT NOT NULL, id TEXT NOT NULL, summary TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (thread, id))""",
    """CREATE TABLE IF NOT EXISTS stepgraph_call_parts (
        thread TEXT NOT NULL, digest TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (thread, digest))""",
)
_ADD_PART = "INSERT INTO stepgraph_call_parts VALUES (?, ?, ?) ON CONFLICT DO NOTHING"


class CallLog:
    def __init__(self, history: History, thread: str) -> None:
        self._history, self._thread = history, thread
        self._prompts, self._put_together = PromptSplitter(), assembler(self._read_part)

    def append(self, call: Call, request: Request, response: Response) -> None:
        """Gives the call its id, under the lock, so that `calls(after=...)` misses none."""
        parts = self._prompts.parts
        with self._history.lock:
            rest = request._replace(input=None), response
            fields = [[take_apart(field, parts) for field in record] for record in rest]
            fields[0][Request._fields.index("input")] = self._prompts.take_apart(request.input)
            body = pack(to_json(fields))
            new = [(self._thread, digest, pack(parts[digest])) for digest in parts.keys() - self._written]
            row = (self._thread, new_checkpoint_id(call.checkpoint), json.dumps(call[1:]), body)
            self._history.write_to(
                self._thread,
                [*((_ADD_PART, part) for part in new), ("INSERT INTO stepgraph_calls VALUES (?, ?, ?, ?)", row)],
            )
            self._written.update(parts)
            parts.clear()

    def calls(self, after: str = "") -> list[Call]:
        """Those of all branches, in the order in which they ended."""
        statement = "SELECT id, summary FROM stepgraph_calls WHERE thread = ? AND id > ? ORDER BY id"
        try:
            return [Call(id, *json.loads(text)) for id, text in self._history.query(statement, self._thread, after)]
        except (TypeError, ValueError) as error:
            raise _damaged(error) from error

    def request(self, call: Call) -> Request:
        return Request(*self._fields(call, 0))

    def response(self, call: Call) -> Response:
        return Response(*self._fields(call, 1))

    def ahead_of(self, ns: str = "", checkpoint: str | None = None) -> list[Call]:
        """The calls whose responses a run from a checkpoint may be given, each once, in the order in which to try them.

        Those further down the same branch come first. Those that led to the checkpoint are left out: their replies are
        in its state already. With no checkpoint, the run is one from the start.
        """
        calls = sorted(without_mended_failures(self.calls()), key=lambda call: call.started)
        steps = {
            row.checkpoint.id: row.checkpoint for row in self._history.rows_since(self._thread, 0)[0] if not row.ns
        }
        start = self._history.find(self._thread, ns, checkpoint) if checkpoint else None
        top = start.checkpoint.parents.get("", start.checkpoint.id) if start else next(iter(steps), "")
        behind, ahead = _taken_before(steps, top), _branch_from(steps, top)
        spent = {
            call.source
            for call in calls
            if call.checkpoint in behind or (ns and checkpoint and call.checkpoint == top and call.id < checkpoint)
        }
        # At a branch's end, a task that starts again first gets what it got when it started again before.
        tried = {call.source for call in calls if call.checkpoint == top} if len(ahead) == 1 else set()
        # Going on after a failure is asking for another try.
        spent |= {call.source for call in calls if call.source in tried and call.ending == "failed"}
        offered: dict[str, Call] = {}
        for call in sorted(calls, key=lambda call: (call.source in tried, call.checkpoint not in ahead)):
            if call.key and call.source not in spent:
                offered.setdefault(call.source, call)
        return list(offered.values())

    @cached_property
    def _written(self) -> set[str]:
        statement = "SELECT digest FROM stepgraph_call_parts WHERE thread = ?"
        return {digest for (digest,) in self._history.query(statement, self._thread)}

    def _fields(self, call: Call, index: int) -> list[Tree]:
        statement = "SELECT body FROM stepgraph_calls WHERE thread = ? AND id = ?"
        try:
            [(body,)] = self._history.query(statement, self._thread, call.id)
            return list(map(self._put_together, json.loads(unpack(body))[index]))
        except (LookupError, RecursionError, TypeError, ValueError, zlib.error) as error:
            raise _damaged(error) from error

    def _read_part(self, digest: str) -> str:
        statement = "SELECT body FROM stepgraph_call_parts WHERE thread = ? AND digest = ?"
        [(body,)] = self._history.query(statement, self._thread, digest)
        return unpack(body)


def without_mended_failures(calls: Sequence[Call]) -> list[Call]:
    """A failure that a person got past with Retry would only stop each replay at the same place."""
    last_run = {(call.origins[0], call.key): call.run for call in calls}
    return [call for call in calls if call.ending != "failed" or call.run == last_run[call.origins[0], call.key]]


def _taken_before(steps: dict[str, Checkpoint], id: str) -> set[str]:
    taken, step = set(), steps.get(id)
    while step and step.parent and step.parent < step.id:
        if step.source == "loop":
            taken.add(step.parent)
        step = steps.get(step.parent)
    return taken


def _branch_from(steps: dict[str, Checkpoint], id: str) -> set[str]:
    branch, head = {id}, id
    for step in steps.values():
        if step.parent == head:
            branch.add(head := step.id)
    return branch


def _damaged(error: Exception) -> HistoryError:
    return HistoryError(f"The history is damaged: the record of a call cannot be read ({error}).")
