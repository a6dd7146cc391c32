"""The command line. Each command imports what it needs when it runs, so that none pays for another's libraries."""

import sys

from studio.gc_tuning import collect_seldom

INTERRUPTED = 130
"""The exit status after Ctrl+C, as shells give it."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["python"]:
        # Its arguments are Python's, and none of them is ours to read.
        from studio.cli.python import run_python

        run_python(arguments[1:])
    collect_seldom()
    try:
        from studio.cli.dispatch import dispatch

        sys.exit(dispatch(arguments))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
