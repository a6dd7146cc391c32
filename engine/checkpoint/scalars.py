"""Immutable library types that are stored as a string or a short list. Their modules load only when one is read."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple


class Scalar(NamedTuple):
    tag: str
    module: str
    name: str
    """The class, as `module` exports it."""
    write: Callable[[Any], Any] = str
    read: Callable[[Any, Any], Any] = lambda cls, stored: cls(stored)

    def restore(self, stored: Any) -> Any:
        return self.read(getattr(import_module(self.module), self.name), stored)


def _write_moment(moment: Any) -> str:
    zone = getattr(moment.tzinfo, "key", None)
    return f"{moment.isoformat()}{f'[{zone}]' if zone else ''}{'*' * moment.fold}"


def _read_moment(cls: Any, stored: str) -> Any:
    text, _, zone = stored.rstrip("*]").partition("[")
    moment = cls.fromisoformat(text).replace(fold=stored.endswith("*"))
    return moment.replace(tzinfo=import_module("zoneinfo").ZoneInfo(zone)) if zone else moment


def _spread(cls: Any, stored: list[Any]) -> Any:
    return cls(*stored)


def _read_offset(cls: Any, seconds: float) -> Any:
    return cls(import_module("datetime").timedelta(seconds=seconds))


_IP_KINDS = [f"IPv{version}{kind}" for version in "46" for kind in ("Address", "Network", "Interface")]
_ALL = [
    Scalar("datetime", "datetime", "datetime", _write_moment, _read_moment),
    Scalar("time", "datetime", "time", _write_moment, _read_moment),
    Scalar("date", "datetime", "date", str, lambda cls, stored: cls.fromisoformat(stored)),
    Scalar("timedelta", "datetime", "timedelta", lambda span: [span.days, span.seconds, span.microseconds], _spread),
    Scalar("timezone", "datetime", "timezone", lambda zone: zone.utcoffset(None).total_seconds(), _read_offset),
    Scalar("zone", "zoneinfo", "ZoneInfo"),
    Scalar("uuid", "uuid", "UUID"),
    Scalar("decimal", "decimal", "Decimal"),
    Scalar("fraction", "fractions", "Fraction"),
    Scalar("complex", "builtins", "complex"),
    Scalar("range", "builtins", "range", lambda span: [span.start, span.stop, span.step], _spread),
    Scalar("path", "pathlib", "Path"),
    Scalar("posix_path", "pathlib", "PurePosixPath"),
    Scalar("windows_path", "pathlib", "PureWindowsPath"),
    Scalar("secret", "pydantic", "SecretStr", lambda secret: secret.get_secret_value()),
    *(Scalar(name, "pydantic", name) for name in ("AnyUrl", "AnyHttpUrl", "HttpUrl")),
    *(Scalar(name, "ipaddress", name) for name in _IP_KINDS),
]
BY_TAG = {scalar.tag: scalar for scalar in _ALL}
_BY_CLASS = {(scalar.module, scalar.name): scalar for scalar in _ALL} | {
    ("pathlib", "PosixPath"): BY_TAG["path"],
    ("pathlib", "WindowsPath"): BY_TAG["path"],
}


def scalar_for(cls: type) -> Scalar | None:
    return _BY_CLASS.get((cls.__module__.partition(".")[0], cls.__name__))
