"""Evaluates a Python expression against stored steps. Breakpoints' conditions and questions to history both come here.

The expression's names are the state's keys, then those of the graphs around it, and `state` is the whole of it. The
values are read back from history, so nothing that an expression does to them can reach a run.
"""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from types import CodeType
from typing import Any

from ...checkpoint.encoder import encode
from ...checkpoint.history import History
from ...checkpoint.reading import ThreadReader
from ...checkpoint.records import Tree
from ...checkpoint.rows import Row
from ...constants import ROOT
from ...errors import HistoryError, UnknownCheckpointError, did_you_mean
from ...pregel.subgraphs import names_in
from ..failures import Refusal
from ..protocol.inquiries import Evaluate, Evaluated, Outcome
from ..secrets import without_secrets

_WHOLE_STATE = "state"


class StoredSteps:
    """One thread's steps. It caches what it decodes, so it serves one caller at a time."""

    def __init__(self, history: History, thread: str, keys: Collection[str]) -> None:
        """`keys` are those that the state may have, which tells a key with no value yet from a misspelt one."""
        self.history, self.thread, self._keys = history, thread, keys
        self._reader = ThreadReader(history, thread, "")

    def row(self, ns: str, checkpoint: str) -> Row:
        if row := self.history.find(self.thread, ns, checkpoint):
            return row
        raise UnknownCheckpointError(f"Thread {self.thread!r} has no checkpoint {checkpoint!r}.")

    def trees(self, row: Row) -> dict[str, Tree]:
        """What each name stands for at a step."""
        around = [self.history.find(self.thread, ns, name) for ns, name in row.checkpoint.parents.items()]
        return {key: tree for each in (*around, row) if each for key, tree in self._own_trees(each).items()}

    def evaluate(self, expression: str, row: Row, *, keeps_value: bool = True) -> Outcome:
        """Raises nothing of the expression's doing: a fault is part of the outcome."""
        name, trees = row.checkpoint.id, self.trees(row)
        try:
            code, used = compiled(expression)
            names = {key: self._reader.value(key, trees[key]) for key in used if key in trees}
            if _WHOLE_STATE in used and _WHOLE_STATE not in trees:
                names[_WHOLE_STATE] = self._whole_state(row)
            value = eval(code, names)
            return Outcome(name, encode(value, describes=True) if keeps_value else None, _truth_of(value, keeps_value))
        except NameError as error:
            missing = error.name or ""
            if missing in self._keys or ROOT in self._keys:
                return Outcome(name, error=f"{missing} has no value yet.", is_unset=True)
            return Outcome(name, error=f"The state has no key {missing!r}. {did_you_mean(missing, self._keys)}".strip())
        except (Refusal, HistoryError) as error:
            return Outcome(name, error=str(error))
        except (Exception, SystemExit) as error:
            return Outcome(name, error=without_secrets(f"{type(error).__name__}: {error}"))

    def _own_trees(self, row: Row) -> dict[str, Tree]:
        trees = self._reader.states.at(row)
        root = trees.get(ROOT)
        return root if isinstance(root, dict) and "$" not in root else trees

    def _whole_state(self, row: Row) -> Any:
        values = {}
        for key, tree in self._reader.states.at(row).items():
            # One value that could not be stored is no reason to hide the others.
            with suppress(HistoryError):
                values[key] = self._reader.value(key, tree)
        return values.get(ROOT, values)


def evaluate_all(request: Evaluate, stored: StoredSteps) -> Evaluated:
    compiled(request.expression)
    return Evaluated(tuple(stored.evaluate(request.expression, stored.row(*step)) for step in request.steps))


@lru_cache(maxsize=64)
def compiled(expression: str) -> tuple[CodeType, frozenset[str]]:
    """The expression's code, and the names in it."""
    try:
        code = compile(expression.strip(), "<expression>", "eval")
    except (SyntaxError, ValueError) as error:
        raise Refusal(f"That is not a Python expression: {error.args[0]}.") from None
    return code, frozenset(names_in(code))


def _truth_of(value: Any, may_lack_one: bool) -> bool:
    """An array is neither true nor false, which is a fault only where its truth is all that is wanted."""
    try:
        return bool(value)
    except ValueError:
        if may_lack_one:
            return False
        raise
