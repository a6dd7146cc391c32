"""Whether two values are the same but for generated ids and times, and where they differ if they are not.

Looking like an id is not enough, or a constant that was changed would hide. Today's id must have been seen to be made,
and it must stand for the same old id wherever it appears.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

from ...checkpoint.records import Tree, tag_of
from ...constants import MISSING
from ...secret_names import hidden
from ..calls.matching import NOT_SENT, REPEATED, shown_apart
from ..calls.storing import with_texts
from ..secrets import without_secrets
from .clocks import TIME, Clocks
from .generated_ids import ANY_ID, was_generated

_DURATION = r"(?<![\w.])\d{1,9}(?:(?:\.\d+)?(?:e-\d+)? ?(?:ms|milliseconds?|s|secs?|seconds?)\b|\.\d+(?:e-\d+)?)"
_NUMBER = re.compile(r"[\d.]+(?:e-\d+)?")
_ANY_TIME = re.compile(f"({TIME}|{_DURATION})")
_MEASURED = re.compile(
    r"elapsed|duration|latency|took|taken|spent|timing|(?:run|wall|exec\w*|process\w*|response|total).?time|"
    r"(?:done|finished|completed|ran|answered|processed|generated) in",
    re.IGNORECASE,
)
_IN_MILLISECONDS = re.compile(r"(?<![a-z])ms$|milli|Ms$")
_IN_OTHER_UNITS = re.compile(r"min|hour|day|week|month|year", re.IGNORECASE)

Change = tuple[str, str, str]
"""A place, what it held and what it holds."""


class Likeness:
    def __init__(self, clocks: Clocks, was_made: Callable[[str], bool] | None = None) -> None:
        """`was_made` is for new values that another process made."""
        self._clocks, self._was_made = clocks, was_made or was_generated
        self._new_ids: dict[str, str] = {}
        self._old_ids: dict[str, str] = {}
        self._new_texts: dict[str, str] = {}
        self._on_trial: list[str] = []

    def are_alike(self, old: Tree, new: Tree) -> bool:
        """It learns nothing from two values that are not."""
        self._on_trial = []
        if next(self.changes("", old, new), None) is None:
            return True
        for id in self._on_trial:
            del self._old_ids[self._new_ids.pop(id)]
        return False

    def renamed(self, tree: Tree) -> Tree:
        """With today's ids, so that a recorded edit or reply still names what it named."""

        def rename(text: str) -> str:
            return self._new_texts.get(text) or ANY_ID.sub(lambda id: self._new_ids.get(id[0], id[0]), text)

        return with_texts(tree, rename) if self._new_ids or self._new_texts else tree

    def with_old_ids(self, text: str) -> str:
        """So that the diff of an accepted test shows what has changed, and not each id."""
        olds = dict(self._old_ids)
        for old, new in self._new_texts.items():
            pairs = zip(ANY_ID.findall(old), ANY_ID.findall(new), strict=False)
            olds.update({now: was for was, now in pairs if len(was) == len(now) and was_generated(now)})
        return ANY_ID.sub(lambda id: olds.get(id[0], id[0]), text)

    def changes(self, place: str, old: Tree, new: Tree, start: int = 0) -> Iterator[Change]:
        """Two lists are taken to be alike before `start`."""
        old, new = _as_text(old), _as_text(new)
        if type(old) is type(new) is dict and old.get("$") == new.get("$"):
            yield from self._changed_fields(place, old, new)
        elif type(old) is type(new) is list:
            for at in range(start, max(len(old), len(new))):
                yield from self.changes(
                    f"{place}[{at}]", *(side[at] if at < len(side) else MISSING for side in (old, new))
                )
        elif not self._are_alike_leaves(place.rpartition(".")[2], old, new):
            yield place, *shown_apart(_shown(old), _shown(new))

    def _changed_fields(self, place: str, old: Tree, new: Tree) -> Iterator[Change]:
        if old.get("$") == "message":
            if (id := old["v"].get("id")) and (new_id := new["v"].get("id")) and id != new_id:
                self._new_texts[id] = new_id
            old, new = _said_in(old["v"]), _said_in(new["v"])
        elif old.get("$") == "timedelta" and _MEASURED.search(place.rpartition(".")[2]):
            then, now = (days * 86_400 + seconds + micro / 1e6 for days, seconds, micro in (old["v"], new["v"]))
            if self._clocks.could_be_measured(then, now, 0):
                return
        is_tagged = "$" in old
        if old.keys() != new.keys():
            pairs = zip(
                (name for name in old if name not in new), (name for name in new if name not in old), strict=False
            )
            names = {now: was for was, now in pairs if self._are_alike_leaves("", was, now)}
            new = {names.get(name, name): value for name, value in new.items()}
        for name in {**old, **new}:
            was, now = old.get(name, MISSING), new.get(name, MISSING)
            if is_tagged and name == "class":
                # A class that has moved to another module is no other result.
                was, now = (str(each).rpartition(":")[2] for each in (was, now))
            if not (is_tagged and name == "unset"):
                yield from self.changes(place if is_tagged and name == "v" else f"{place}.{name}".lstrip("."), was, now)

    def _are_alike_leaves(self, name: str, old: Tree, new: Tree) -> bool:
        if type(old) is type(new) is str:
            return old == new or old == hidden(new) or self._are_alike_texts(without_secrets(old), without_secrets(new))
        if type(old) is not type(new):
            return False
        if old == new or type(old) not in (int, float):
            return bool(old == new)
        if _MEASURED.search(name) and not _IN_OTHER_UNITS.search(name):
            unit = 0.001 if _IN_MILLISECONDS.search(name) else 1
            if self._clocks.could_be_measured(old * unit, new * unit, 0 if type(old) is float else unit):
                return True
        return all(re.fullmatch(TIME, repr(each)) for each in (old, new)) and self._clocks.are_alike(
            repr(old), repr(new)
        )

    def _are_alike_texts(self, old: str, new: str) -> bool:
        if old == new:
            return True
        olds, news = ANY_ID.findall(old), ANY_ID.findall(new)
        made = {id: was for was, id in zip(olds, news, strict=False) if was != id and self._pair(was, id)}
        new = ANY_ID.sub(lambda id: made.get(id[0], id[0]), new)
        # Split on a group, every other part is a time.
        olds, news = _ANY_TIME.split(old), _ANY_TIME.split(new)
        if olds[::2] != news[::2]:
            return False
        times = zip(olds[::2], olds[1::2], news[1::2], strict=False)
        return all(then == now or self._are_alike_times(before[-30:], then, now) for before, then, now in times)

    def _are_alike_times(self, before: str, old: str, new: str) -> bool:
        if not (re.fullmatch(_DURATION, old) and re.fullmatch(_DURATION, new)):
            return self._clocks.are_alike(old, new)
        (then, _), (now, resolution) = _duration_in(old), _duration_in(new)
        label = re.findall(r"[^,;\n]*$", before)[0]
        is_measured = _MEASURED.search(label) or re.search(r"\.\d{3}.*s", new)
        return bool(is_measured) and self._clocks.could_be_measured(then, now, resolution)

    def _pair(self, old: str, new: str) -> bool:
        if old in self._new_ids or new in self._old_ids:
            return self._new_ids.get(old) == new
        if len(old) != len(new) or not self._was_made(new):
            return False
        self._new_ids[old], self._old_ids[new] = new, old
        self._on_trial.append(old)
        return True


def _duration_in(text: str) -> tuple[float, float]:
    """In seconds, and how finely it is given."""
    number, unit = _NUMBER.findall(text)[0], 0.001 if "m" in text else 1
    return float(number) * unit, unit / 10 ** len(number.partition(".")[2])


def _as_text(tree: Tree) -> Tree:
    """A message's `text` is of a subclass of `str`, which LangGraph's savers do not keep."""
    return tree["v"] if tag_of(tree) == "subclass" and type(tree.get("v")) is str else tree


def _said_in(message: Tree) -> Tree:
    """Less what only tells of the call that made it, or of whether that streamed."""
    fields = {name: value for name, value in message.items() if name not in ("id", "additional_kwargs", *NOT_SENT)}
    extra = {name: value for name, value in message.get("additional_kwargs", {}).items() if name not in REPEATED}
    return {**fields, "additional_kwargs": extra}


def _shown(tree: Tree) -> str:
    if tag_of(tree) == "message":
        calls = "".join(f" calls {call.get('name')}" for call in tree["v"].get("tool_calls", ()))
        return f"{tree['v'].get('type')}: {_shown(tree['v'].get('content'))}{calls}"
    return "" if tree is MISSING else without_secrets(json.dumps(tree, ensure_ascii=False))
