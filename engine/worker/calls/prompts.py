"""A chat model's messages as trees. A message that a recent prompt held, and that is unchanged, is the very same tree.

So whatever is worked out from a message's tree is worked out once, however many calls the chat goes on to make.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

from ...checkpoint.list_shadow import ListShadow
from ...checkpoint.memo import LISTS_KEPT, Memo
from ...checkpoint.records import Tree
from ...checkpoint.size import TooLarge
from ..secrets import known_secrets, without_secrets
from .matching import NOT_SENT
from .storing import with_texts

_shadows: deque[ListShadow] = deque(maxlen=LISTS_KEPT)
_lock = Lock()


def stored_prompt(messages: Sequence[Any]) -> list[Tree]:
    shadow = _take_shadow_of(messages)
    try:
        trees = shadow.follow(list(messages))
    except TooLarge as error:
        return [{"$": "opaque", "v": f"a prompt of {error}"}]
    with _lock:
        _shadows.append(shadow)
    return _memo_hiding(known_secrets()[0])(trees)


def _take_shadow_of(messages: Sequence[Any]) -> ListShadow:
    # A prompt changes at its ends: it is given a new system message, is trimmed, and grows.
    middle = messages[len(messages) // 2] if messages else None
    with _lock:
        for shadow in reversed(_shadows):
            if shadow.holds(middle):
                _shadows.remove(shadow)
                return shadow
    return ListShadow(describes=True)


@lru_cache(1)
def _memo_hiding(secrets: object) -> Memo[Tree]:
    """A new one whenever another secret becomes known."""
    return Memo(_as_sent)


def _as_sent(tree: Tree) -> Tree:
    if tree["$"] != "message":
        return tree
    fields = tree["v"]
    given = {name: value for name, value in fields.items() if value and name not in NOT_SENT}
    sent = {"type": fields["type"], "content": fields["content"], **given}
    return {"$": "message", "v": with_texts(sent, without_secrets)}
