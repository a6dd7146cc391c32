"""Lets a debugpy client attach to this worker, for stepping through lines."""

from __future__ import annotations

import sys
from functools import cache
from importlib import import_module

from ..failures import Refusal
from ..protocol.inquiries import Listening

_LOOPBACK = "127.0.0.1"


@cache
def listen() -> Listening:
    """A client can run any code, so the port is on loopback, and is not open until this is called."""
    try:
        debugpy = import_module("debugpy")
    except ImportError:
        raise Refusal(
            f"The project's interpreter has no debugpy. Install it with: {sys.executable} -m pip install debugpy"
        ) from None
    try:
        debugpy.configure(subProcess=False)
        return Listening(*debugpy.listen((_LOOPBACK, 0)))
    except (OSError, RuntimeError) as error:
        raise Refusal(f"debugpy could not start listening: {error}") from None
