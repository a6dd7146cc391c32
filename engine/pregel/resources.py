"""Where a run gets the checkpointer and the store that its graph was compiled with."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_stand_in_for: Callable[[Any], Any] | None = None


def in_use(own: Any) -> Any:
    return _stand_in_for(own) if _stand_in_for and own is not None and not isinstance(own, bool) else own


def use_stand_ins(stand_in_for: Callable[[Any], Any]) -> None:
    """For the whole process, since a node may run any graph, from any thread. Only a debugger's worker does this."""
    global _stand_in_for
    _stand_in_for = stand_in_for
