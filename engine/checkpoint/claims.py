"""Keeps two processes from advancing one thread together.

A claim is a row with a token and a time at which it lapses, by the database's clock. Its holder keeps putting that time
off, for all of its claims in one statement. Anyone may take a claim that has lapsed, or whose process is seen to be
dead. The old holder may only have been asleep, so each write to the thread checks the token in its own transaction:

    token = claims.take(thread)             # raises ThreadBusyError
    with history.fenced(thread, token):     # in whichever process runs the graph
        graph.invoke(...)                   # raises ClaimLostError, once another has taken over
    claims.release(thread)
"""

from __future__ import annotations

import os
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple
from uuid import uuid4

from ..errors import HistoryError, ThreadBusyError
from .history import History

LEASE_SECONDS = 15.0

_RENEWALS_IN_A_LEASE = 5
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS stepgraph_claims (
        thread TEXT NOT NULL PRIMARY KEY, token TEXT NOT NULL, host TEXT NOT NULL, system TEXT NOT NULL,
        pid INTEGER NOT NULL, lapses REAL NOT NULL)""",
)


class Holder(NamedTuple):
    token: str
    host: str
    system: str
    """Processes that agree on this and the host can see each other's ids."""
    pid: int

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"

    @property
    def is_dead(self) -> bool:
        """False where that cannot be told from here."""
        return (self.host, self.system) == _here() and _has_exited(self.pid)


class Claims:
    """One holder's claims, however many. Any thread may call it."""

    def __init__(self, history: History, lease_seconds: float = LEASE_SECONDS) -> None:
        history.create(_SCHEMA)
        self._history, self._lease_seconds = history, lease_seconds
        self._now = history.dialect.now
        self._tokens: dict[str, str] = {}
        self._signature = uuid4().hex
        """Each of this holder's tokens starts with it."""
        self._closed = Event()
        self._renewer: Thread | None = None

    def take(self, thread: str) -> str:
        """Gives the token to write under. A thread that is held, even by this same object, is refused."""
        mine = Holder(self._signature + uuid4().hex, *_here(), os.getpid())
        if self._tokens.setdefault(thread, mine.token) != mine.token:
            raise _busy(thread, mine)
        try:
            self._enter(thread, mine)
        except BaseException:
            del self._tokens[thread]
            raise
        with self._history.lock:
            self._history.fences[thread] = mine.token
            if self._renewer is None:
                self._renewer = Thread(target=self._keep_renewing, name="claims", daemon=True)
                self._renewer.start()
        return mine.token

    def release(self, thread: str) -> None:
        """If the database cannot be reached, others must wait for the claim to lapse."""
        self._history.fences.pop(thread, None)
        if token := self._tokens.pop(thread, None):
            releasing = ("DELETE FROM stepgraph_claims WHERE thread = ? AND token = ?", (thread, token))
            with suppress(HistoryError):
                self._history.write([*self._history.dialect.turn(thread), releasing])

    def holder_of(self, thread: str) -> Holder | None:
        """Who is running the thread now, be it this process or another."""
        holder = self._holders("AND thread = ?", thread).get(thread)
        return holder if holder and self._is_at_work(holder) else None

    def elsewhere(self) -> dict[str, Holder]:
        """The threads that others are running now."""
        others = (pair for pair in self._holders().items() if not pair[1].token.startswith(self._signature))
        return {thread: holder for thread, holder in others if not holder.is_dead}

    def close(self) -> None:
        self._closed.set()
        if self._renewer:
            self._renewer.join()
        for thread in list(self._tokens):
            self.release(thread)

    def _enter(self, thread: str, mine: Holder) -> None:
        taking = f"""
            INSERT INTO stepgraph_claims VALUES (?, ?, ?, ?, ?, {self._now} + ?) ON CONFLICT (thread) DO UPDATE SET
                token = excluded.token, host = excluded.host, system = excluded.system, pid = excluded.pid,
                lapses = excluded.lapses
            WHERE stepgraph_claims.lapses <= {self._now} OR stepgraph_claims.token = ?"""
        turn, dead = self._history.dialect.turn(thread), ""
        while not self._history.write([*turn, (taking, (thread, *mine, self._lease_seconds, dead))]):
            holder = self._holders("AND thread = ?", thread).get(thread)
            if holder and self._is_at_work(holder):
                raise _busy(thread, holder)
            dead = holder.token if holder else ""

    def _is_at_work(self, holder: Holder) -> bool:
        is_mine = holder.token.startswith(self._signature)
        return holder.token in self._tokens.values() if is_mine else not holder.is_dead

    def _holders(self, narrowing: str = "", *parameters: str) -> dict[str, Holder]:
        statement = f"SELECT thread, token, host, system, pid FROM stepgraph_claims WHERE lapses > {self._now}"
        return {row[0]: Holder(*row[1:]) for row in self._history.query(f"{statement} {narrowing}", *parameters)}

    def _keep_renewing(self) -> None:
        while not self._closed.wait(self._lease_seconds / _RENEWALS_IN_A_LEASE):
            if tokens := list(self._tokens.values()):
                marks = ", ".join("?" * len(tokens))
                renewal = f"UPDATE stepgraph_claims SET lapses = {self._now} + ? WHERE token IN ({marks})"
                # The next try may get through, and the fence holds meanwhile.
                with suppress(HistoryError):
                    self._history.write([(renewal, (self._lease_seconds, *tokens))])


def _busy(thread: str, holder: Holder) -> ThreadBusyError:
    return ThreadBusyError(f"The thread {thread!r} is being run by {holder}. Let that run end, or stop it there.")


def _has_exited(pid: int) -> bool:
    if sys.platform == "win32":
        # Any signal, even 0, would disturb the process there.
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return not isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
        finally:
            _winapi.CloseHandle(handle)
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


@cache
def _here() -> tuple[str, str]:
    """Containers and cloned machines may share a host name, and still not see each other's processes."""
    system = ""
    with suppress(OSError):
        system = Path("/proc/sys/kernel/random/boot_id").read_text().strip() + os.readlink("/proc/self/ns/pid")
    return socket.gethostname(), system
