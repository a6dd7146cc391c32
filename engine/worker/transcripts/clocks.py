"""Tells a time that was read from the clock from one that the code or its data chose.

Two times are alike if each lies as far from its own run as the other does. So "now" and "now plus a week" are no
differences, while a week that has become two is one, and so is any change to a fixed date.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from typing import NamedTuple

from .transcript import Span

_DAY = 86_400
_FARTHEST, _LONGEST_LOADED, _SLACK = 400 * _DAY, 7 * _DAY, 0.05
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?:{'|'.join(map(str.title, _MONTHS))})[a-z]*"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = rf"\d{{4}}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{{4}}|{_MONTH} +\d\d?,? \d{{4}}|\d\d? {_MONTH},? \d{{4}}"
TIME = (
    r"datetime\(\d{4}(?:, \d+){4,6}|date\(\d{4}, \d+, \d+"
    rf"|{_WEEKDAY}(?:(?:{_DATE})(?:(?:T|,? | at ){_CLOCK})?|{_MONTH} +\d\d? {_CLOCK} \d{{4}})"
    rf"|(?<!\d)20\d{{6}}(?:[T_-]?\d{{6}})?(?!\d)|(?<![\d.])[12]\d{{9}}(?:\d{{3}}){{0,3}}(?:\.\d+)?(?!\d)|{_CLOCK}"
)
_CLOCK_PARTS = re.compile(r"(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([AP]M)?(?:(Z)|([+-])(\d\d):?(\d\d))?")
_COMPACT = re.compile(r"(20\d\d)(\d\d)(\d\d)(?:[T_-]?(\d\d)(\d\d)(\d\d))?")


class _Reading(NamedTuple):
    seconds: float
    """Since 1970, or since midnight."""
    resolution: float
    is_absolute: bool = False
    has_date: bool = True


class Clocks:
    def __init__(self, runs: Sequence[Span], utc_offset: int, loaded: float, later: Span | None = None) -> None:
        """`loaded` is when today's code began to be imported. Its run begins now, unless that is `later`, and over."""
        self._runs, self._loaded = runs, loaded
        span: Span = later or (time.time(), 0.0)
        self._began, self._ended = span
        self._zones = {(0, 0), (utc_offset, time.localtime().tm_gmtoff)}

    def are_alike(self, old: str, new: str) -> bool:
        pairs = zip(_readings(old), _readings(new), strict=False)
        return any(then[1:] == now[1:] and self._have_moved_together(then, now) for then, now in pairs)

    def could_be_measured(self, old: float, new: float, resolution: float) -> bool:
        """Whether each duration, in seconds, fits within its own runs."""
        longest = self._runs[-1][1] - self._runs[0][0] if self._runs else 0
        slack = resolution / 2 + _SLACK
        return 0 <= old <= longest + slack and 0 <= new <= self._now() - self._began + slack

    def _now(self) -> float:
        return self._ended or time.time()

    def _have_moved_together(self, old: _Reading, new: _Reading) -> bool:
        unit, moved, now = old.resolution, new.seconds - old.seconds, self._now()
        for then_zone, zone in [(0, 0)] if old.is_absolute else self._zones:
            for start, end in self._runs:
                least = (self._began + zone) // unit - (end + then_zone + _SLACK) // unit
                most = (now + zone) // unit - (start + then_zone - _SLACK) // unit
                if not old.has_date:
                    if (moved - least * unit) % _DAY <= (most - least) * unit:
                        return True
                elif abs(old.seconds - start) < _FARTHEST and least * unit <= moved <= most * unit:
                    return True
                # A module may read the clock as it is imported, which in a window can be long before the run.
                is_from_import = self._loaded - unit < new.seconds - zone <= self._began
                if is_from_import and unit < _DAY and 0 <= start + then_zone - old.seconds < _LONGEST_LOADED:
                    return True
        return False


def _readings(text: str) -> Iterator[_Reading]:
    """One for each way in which the text can be read."""
    with suppress(ValueError):
        if compact := _COMPACT.fullmatch(text):
            yield _Reading(_seconds(*(int(part) for part in compact.groups() if part)), 1 if compact[4] else _DAY)
        elif text.startswith("date"):
            yield _Reading(_seconds(*map(int, re.findall(r"\d+", text))), 0.001 if "time" in text else _DAY)
        elif re.fullmatch(r"[\d.]{10,}", text) and text.count(".") < 2:
            scale = 10 ** (len(text.partition(".")[0]) - 10)
            yield _Reading(float(text) / scale, 1 if text.isdigit() and scale == 1 else 0.001, is_absolute=True)
        else:
            yield from _calendar_readings(text)


def _calendar_readings(text: str) -> Iterator[_Reading]:
    time_of_day = _Reading(0, _DAY)
    if clock := _CLOCK_PARTS.search(text):
        hour, minute, second, half, utc, sign, zone_hours, zone_minutes = clock.groups("")
        hours = int(hour) % 12 if half else int(hour)
        if half == "PM":
            hours += 12
        zone = int(f"{sign}1") * (int(zone_hours) * 3600 + int(zone_minutes) * 60) if sign else 0
        seconds = hours * 3600 + int(minute) * 60 + float(second.replace(",", ".") or 0) - zone
        resolution = 1 if second else 60
        time_of_day = _Reading(seconds, 0.001 if len(second) > 2 else resolution, bool(utc or sign))
        text = text.replace(clock[0], " ")
    numbers = [int(each) for each in re.findall(r"\d+", text)]
    if not numbers:
        yield time_of_day._replace(has_date=False)
        return
    if month := re.search(_MONTH, text):
        dates = [(numbers[1], _MONTHS.index(month[0][:3].lower()) + 1, numbers[0])]
    else:
        first, middle, last = numbers
        dates = [(first, middle, last)] if first > 31 else [(last, first, middle), (last, middle, first)]
    for date in dates:
        try:
            yield time_of_day._replace(seconds=_seconds(*date) + time_of_day.seconds)
        except ValueError:
            # It keeps its place, so that the other reading meets its like.
            yield _Reading(float("nan"), _DAY)


def _seconds(*parts: int) -> float:
    return datetime(*parts, tzinfo=timezone.utc).timestamp()  # type: ignore[arg-type, misc]
