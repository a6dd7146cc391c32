"""The saver that a worker puts in the place of a graph's own."""

from __future__ import annotations

from ..checkpoint.base import BaseCheckpointSaver
from ..checkpoint.history import History
from ..database import connect
from ..dialects.address import passwords_in
from .secrets import register_secret

_OUTAGE_SECONDS = 60
"""A finished step waits this long for its database, since running it again may cost money or send something twice."""


def open_saver(history: str) -> BaseCheckpointSaver[str]:
    for password in passwords_in(history):
        register_secret("the history's password", password)
    return saver_on(History(connect(history, outage=_OUTAGE_SECONDS)))


def saver_on(history: History) -> BaseCheckpointSaver[str]:
    """It describes a value that it cannot store, where a library's saver would fail the run."""
    saver = BaseCheckpointSaver[str]()
    saver.describes, saver.history = True, history
    return saver
