"""A cache that lasts as long as the process."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from threading import Lock
from time import time
from typing import Any, NamedTuple

from .base import BaseCache, FullKey, Namespace, ValueT, expiry_after


class _Entry(NamedTuple):
    value: Any
    expires: float


class InMemoryCache(BaseCache[ValueT]):
    """Values are copied in and out, since reducers and later nodes may change them in place."""

    def __init__(self, *, serde: Any = None) -> None:
        super().__init__(serde=serde)
        self._entries: dict[FullKey, _Entry] = {}
        self._lock = Lock()
        self._size_after_sweep = 0

    def get(self, keys: Sequence[FullKey]) -> dict[FullKey, ValueT]:
        now = time()
        found = {key: self._entries.get(key) for key in keys}
        return {key: deepcopy(entry.value) for key, entry in found.items() if entry and entry.expires > now}

    def set(self, pairs: Mapping[FullKey, tuple[ValueT, float | None]]) -> None:
        entries = {key: _Entry(deepcopy(value), expiry_after(ttl)) for key, (value, ttl) in pairs.items()}
        with self._lock:
            self._entries.update(entries)
            # Sweeping at each doubling frees what is never asked for again, at a constant cost for each entry.
            if len(self._entries) > 2 * self._size_after_sweep:
                now = time()
                self._entries = {key: entry for key, entry in self._entries.items() if entry.expires > now}
                self._size_after_sweep = len(self._entries)

    def clear(self, namespaces: Sequence[Namespace] | None = None) -> None:
        with self._lock:
            if namespaces is None:
                self._entries = {}
            else:
                self._entries = {key: each for key, each in self._entries.items() if key[0] not in namespaces}
