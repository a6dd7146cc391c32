"""Finds the command, and turns each way in which it can end into a message and an exit status."""

import io
import os
import sys
from difflib import get_close_matches

from typer.main import get_group

from engine.errors import HistoryError
from studio.cli.commands import app
from studio.cli.failure import failure_as_json, print_failure
from studio.cli.terminal import warn
from studio.errors import StepgraphError, WrongCall

_HELP = ("-h", "--help")


def dispatch(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _carry_out(arguments, as_json="--json" in arguments)
        print(end="", flush=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"The output cannot be written ({error.strerror}).", file=sys.stderr)
        # Python would try to write what is left once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def _carry_out(arguments: list[str], *, as_json: bool) -> int:
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(f"stepgraph {version('stepgraph')}")
        return 0
    try:
        arguments = _with_command(arguments)
        # The window has its own place to say what became of them.
        if arguments[0] not in ("open", *_HELP):
            _finish_interrupted_edits()
        app(arguments, prog_name="stepgraph")
    except (StepgraphError, HistoryError) as error:
        print_failure(str(error), as_json)
        return 2 if isinstance(error, WrongCall) else 1
    except OSError as error:
        if error.filename is None:
            raise
        print_failure(f"{error.filename}: {error.strerror}.", as_json)
        return 1
    except SystemExit as end:
        # Typer exits while it handles a wrong call, having explained it on standard error.
        if as_json and end.code == 2:
            print(failure_as_json(str(end.__context__)))
        return int(end.code or 0)
    return 0


def _finish_interrupted_edits() -> None:
    from studio.project.home import intents_folder

    if any(intents_folder().glob("*.json")):
        from studio.text.intent_log import finish_interrupted_edits

        for outcome in finish_interrupted_edits():
            warn(outcome)


def _with_command(arguments: list[str]) -> list[str]:
    commands = get_group(app).commands
    first = arguments[0] if arguments else ""
    if first in (*commands, *_HELP):
        return arguments
    if not os.path.exists(first) and (close := get_close_matches(first, commands, n=1)):
        raise WrongCall(f"There is no command or project named {first!r}. Did you mean `stepgraph {close[0]}`?")
    return ["open", *arguments]
