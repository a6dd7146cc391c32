"""What a node can ask for when it fails, is slow, is traced, or has been run on the same input before."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from datetime import timedelta

_MISTAKES = (
    ArithmeticError,
    ImportError,
    LookupError,
    NameError,
    OSError,
    ReferenceError,
    RuntimeError,
    StopAsyncIteration,
    StopIteration,
    SyntaxError,
    TypeError,
    ValueError,
)
_HTTP_STATUS_ERRORS = (("httpx", "HTTPStatusError"), ("requests", "HTTPError"))


def default_retry_on(error: Exception) -> bool:
    """Retries what may pass, such as a dropped connection or a server's error, and not a mistake in the code."""
    if isinstance(error, ConnectionError):
        return True
    for module, name in _HTTP_STATUS_ERRORS:
        if isinstance(error, getattr(sys.modules.get(module), name, ())):
            response = vars(error).get("response")
            return response is None or response.status_code >= 500
    return not isinstance(error, _MISTAKES)


class RetryPolicy(NamedTuple):
    initial_interval: float = 0.5
    backoff_factor: float = 2.0
    max_interval: float = 128.0
    max_attempts: int = 3
    jitter: bool = True
    retry_on: type[Exception] | Sequence[type[Exception]] | Callable[[Exception], bool] = default_retry_on

    def covers(self, error: Exception) -> bool:
        if isinstance(self.retry_on, type):
            return isinstance(error, self.retry_on)
        if isinstance(self.retry_on, Sequence):
            return isinstance(error, tuple(self.retry_on))
        return bool(self.retry_on(error))

    def wait_after(self, attempt: int) -> float:
        from random import SystemRandom

        wait = min(self.max_interval, self.initial_interval * self.backoff_factor ** (attempt - 1))
        return wait + SystemRandom().uniform(0, min(wait, 1)) if self.jitter else wait


def default_cache_key(*arguments: Any, **keywords: Any) -> str:
    import json

    from ..checkpoint.encoder import encode

    return json.dumps(encode([list(arguments), keywords]), sort_keys=True)


@dataclass(frozen=True, kw_only=True)
class CachePolicy:
    key_func: Callable[..., str | bytes] = default_cache_key
    ttl: int | None = None


@dataclass(frozen=True, kw_only=True)
class TimeoutPolicy:
    """`run_timeout` bounds an attempt. `idle_timeout` bounds the time since its last sign of progress."""

    run_timeout: float | timedelta | None = None
    idle_timeout: float | timedelta | None = None
    refresh_on: Literal["auto", "heartbeat"] = "auto"

    def __post_init__(self) -> None:
        limits = [limit for limit in self.seconds() if limit is not None]
        if not limits or min(limits) <= 0:
            raise ValueError("A timeout needs a run_timeout or an idle_timeout, and each must be greater than 0.")

    def seconds(self) -> list[float | None]:
        limits = (self.run_timeout, self.idle_timeout)
        return [each if each is None or isinstance(each, (int, float)) else each.total_seconds() for each in limits]


def as_timeout(given: float | timedelta | TimeoutPolicy | None) -> TimeoutPolicy | None:
    return given if given is None or isinstance(given, TimeoutPolicy) else TimeoutPolicy(run_timeout=given)


@dataclass(frozen=True, kw_only=True)
class TracePolicy:
    """Changes what tracers record of a node's input and output. The run itself sees neither change."""

    process_inputs: Callable[[Any], Any] | None = None
    process_outputs: Callable[[Any], Any] | None = None


def omit_payload(value: Any) -> dict[str, Any]:
    return {}
