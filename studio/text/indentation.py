"""What Enter, Tab, Backspace and commenting do to lines of Python."""

import re

_FIRST_BODY = re.compile(r"^\S.*:\n+([ \t]+)\S", re.MULTILINE)
_OPENS = re.compile(r"\s*[^#\s].*[:(\[{]\s*(#.*)?$")
_LEAVES = re.compile(r"\s*(return|raise|pass|break|continue)\b(?!.*[\\,]$)")


def indent_unit(source: str) -> str:
    """The file's own."""
    match = _FIRST_BODY.search(source)
    return match[1] if match else "    "


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_after(line: str, unit: str) -> str:
    if _OPENS.match(line):
        return indent_of(line) + unit
    return indent_of(line).removesuffix(unit) if _LEAVES.match(line) else indent_of(line)


def to_next_stop(before: str, unit: str) -> str:
    return unit[len(before) % len(unit) :]


def to_previous_stop(indent: str, unit: str) -> int:
    """How many characters of an indent lie past the stop before its end."""
    return len(indent) and (1 if indent.endswith("\t") else (len(indent) - 1) % len(unit) + 1)


def indented(lines: list[str], unit: str) -> list[str]:
    return [unit + line if line.strip() else line for line in lines]


def dedented(lines: list[str], unit: str) -> list[str]:
    return [line[to_previous_stop(indent_of(line), unit) :] for line in lines]


def comment_toggled(lines: list[str]) -> list[str]:
    code = [line for line in lines if line.strip()]
    if all(line.lstrip().startswith("#") for line in code):
        return [re.sub("# ?", "", line, count=1) for line in lines]
    margin = min(len(indent_of(line)) for line in code)
    return [f"{line[:margin]}# {line[margin:]}" if line.strip() else line for line in lines]
