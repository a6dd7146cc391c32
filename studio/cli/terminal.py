"""What a command says to a person. It quotes names, values and errors, and a terminal obeys what it is sent."""

import sys

from studio.printable import printable


def say(text: str) -> None:
    print(printable(text), flush=True)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)
