"""Reads a project's `.env`."""

import os
from pathlib import Path

from dotenv import dotenv_values

from studio.errors import StepgraphError


def read_variables(file: Path) -> dict[str, str]:
    check_locale_has(str(file), f"{file}: its name")
    not_utf_8 = StepgraphError(f"{file}: cannot be read as UTF-8 text. Save it in that encoding.")
    try:
        values = dotenv_values(file, encoding="utf-8-sig")
    except OSError as error:
        raise StepgraphError(f"{file}: cannot be read ({error.strerror}).") from error
    except UnicodeError as error:
        raise not_utf_8 from error
    # PowerShell's >> adds UTF-16 with no mark, which passes for UTF-8 with a NUL after each letter.
    if any("\0" in f"{name}{value}" for name, value in values.items()):
        raise not_utf_8
    return {name: value for name, value in values.items() if value is not None}


def check_locale_has(text: str, holder: str) -> None:
    """Paths and variables reach the system in the locale's encoding."""
    try:
        os.fsencode(text)
    except UnicodeError as error:
        raise StepgraphError(f"{holder} has text that this locale lacks. Set PYTHONUTF8=1.") from error
