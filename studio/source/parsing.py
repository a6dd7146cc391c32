"""`ast.parse`, for a program that calls it from several threads."""

import ast
import threading
from pathlib import Path

# Python 3.11.7 counts the depth of a tree in one place for all threads. If a finalizer lets another thread
# parse in the meantime, the first fails with "AST constructor recursion depth mismatch".
_ONE_AT_A_TIME = threading.RLock()


def parse_module(text: str, path: Path | str = "<unknown>") -> ast.Module:
    with _ONE_AT_A_TIME:
        return ast.parse(text, path)


def parse_expression(text: str) -> ast.Expression:
    with _ONE_AT_A_TIME:
        return ast.parse(text, mode="eval")
