"""The command line. Each command imports what it needs when it runs, so that none pays for another's libraries."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["python"]:
        # Its arguments are Python's, and none of them is ours to read.
        from studio.cli.python import run_python

        run_python(arguments[1:])
    from studio.cli.commands import dispatch

    dispatch(arguments)
