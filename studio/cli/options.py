"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from studio.errors import WrongCall


def text(argument: str) -> str:
    """Bytes that the locale cannot read reach Python as stray surrogates, which history cannot hold."""
    try:
        return argument.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise WrongCall(f"{argument!a} is not text in this locale or in UTF-8.") from None


def text_option(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, parser=text)


def _choose_history(address: str | None) -> None:
    if address is not None:
        from studio.project.history_address import choose_history

        choose_history(address)


ProjectPath = Annotated[Path, typer.Argument(metavar="PROJECT", help="A folder, a langgraph.json or a .py file.")]
GraphName = Annotated[str | None, text_option("--graph", metavar="NAME", help="Which graph, where there are several.")]
Python = Annotated[Path | None, typer.Option(metavar="PATH", help="The interpreter that runs the project.")]
History = Annotated[
    str | None,
    typer.Option(
        "--history",
        metavar="URL",
        help="A shared history: a Postgres URL or a SQLite file. STEPGRAPH_HISTORY keeps a password out of sight.",
        callback=_choose_history,
    ),
]
ThreadId = Annotated[str | None, text_option("--thread", metavar="ID", help="The thread.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Against = Annotated[int | None, typer.Option(metavar="N", min=1, max=10**9, help="Compare with this earlier batch.")]
Table = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Export as .csv or .jsonl.")]
