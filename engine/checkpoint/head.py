"""The last checkpoint in a chain of patches, and the rule for when to store a whole state and start a new chain."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .differences import weight
from .records import Tree

# The values are stored whole once the differences cost this many times more to read. So any step is read at a
# cost in proportion to the state's size, and a history of large additions is never copied.
_CHAIN_RATIO = 6
_SHORTEST_CHAIN = 64_000
ROW_COST = 100


class Head(NamedTuple):
    """A checkpoint's state, and what it costs to read."""

    id: str | None
    tree: dict[str, Tree]
    cost: int = 0
    """The bytes in the rows since the last whole one, with ROW_COST for each."""
    limit: int = _SHORTEST_CHAIN
    """The cost at which to weigh the state again."""
    live: Mapping[str, Any] = {}
    """The values themselves, where some may only have been described. A run that goes on from here takes those."""

    def followed_by(self, id: str, tree: dict[str, Tree], size: int) -> Head:
        """The head after a row of `size` bytes. If its cost is zero, that row should hold the state whole."""
        cost = self.cost + size + ROW_COST
        if cost <= self.limit:
            return Head(id, tree, cost, self.limit)
        allowed = max(_CHAIN_RATIO * weight(tree), _SHORTEST_CHAIN)
        if cost > allowed:
            return Head(id, tree, 0, allowed)
        # Weighing takes a pass over the state, so it is not done again until the chain is half as long again.
        return Head(id, tree, cost, max(allowed, cost * 3 // 2))
