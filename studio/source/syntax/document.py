"""One Python file: its exact text, its syntax tree, and the way between the two."""

import ast
import re
import tokenize
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from io import BytesIO, StringIO
from itertools import accumulate
from pathlib import Path

from engine.worker.protocol.shape import GraphShape, Place
from studio.errors import StepgraphError
from studio.source.parsing import parse_module

Located = ast.expr | ast.stmt | ast.keyword
Definition = ast.FunctionDef | ast.AsyncFunctionDef
Function = Definition | ast.Lambda
Scope = ast.Module | ast.ClassDef | Function

ENGINE_FOLDER = Path(__file__).parents[3] / "engine"


class SourceError(StepgraphError):
    """A reason that belongs to a line of the user's code."""

    def __init__(self, place: Place | None, reason: str) -> None:
        super().__init__(f"{place.file}:{place.line}: {reason}" if place else reason)
        self.place = place
        self.reason = reason


class Document:
    """Lines count from 1, as in `ast`. Offsets are indexes into `text`."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.path = path
        self.content = content
        self.encoding, _ = tokenize.detect_encoding(BytesIO(content).readline)
        text = content.decode(self.encoding)
        self.newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        # Lending the last line an end spares every edit a special case. `encode` takes it back.
        self._is_unterminated = not text.endswith(("\n", "\r"))
        self.text = text + self.newline if self._is_unterminated else text
        self._lines = StringIO(self.text, newline="").readlines()
        self._offsets = [0, *accumulate(map(len, self._lines))]
        self.tree = parse_module(self.text, path)

        self.parents: dict[ast.AST, ast.AST] = {}
        self.scopes: dict[ast.AST, Scope] = {}
        self.members: dict[Scope, list[ast.AST]] = defaultdict(list)
        """Each scope's own syntax, without the insides of the scopes nested in it."""
        # In the order of `ast.walk`, which would list each node's children a second time.
        reached: list[ast.AST] = [self.tree]
        for parent in reached:
            scope = parent if isinstance(parent, Scope) else self.scopes[parent]
            for child in ast.iter_child_nodes(parent):
                self.parents[child] = parent
                self.scopes[child] = scope
                self.members[scope].append(child)
                reached.append(child)

    def encode(self, text: str) -> bytes:
        return (text.rstrip("\r\n") if self._is_unterminated else text).encode(self.encoding)

    def place(self, node: Located) -> Place:
        return Place(str(self.path), node.lineno)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def statement(self, node: ast.AST) -> ast.stmt:
        return next(each for each in (node, *self.ancestors(node)) if isinstance(each, ast.stmt))

    def top_statement(self, node: ast.AST) -> ast.stmt:
        """The statement at the top level of the file that holds the node."""
        return self.statement([node, *self.ancestors(node)][-2])

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statement and its siblings."""
        fields = ast.iter_fields(self.parents[statement])
        return next(value for _, value in fields if isinstance(value, list) and statement in value)

    def line(self, number: int) -> str:
        return self._lines[number - 1] if 1 <= number <= len(self._lines) else ""

    def line_start(self, number: int) -> int:
        return self._offsets[min(number - 1, len(self._lines))]

    def indent(self, number: int) -> str:
        line = self.line(number)
        return line[: len(line) - len(line.lstrip(" \t"))]

    def start(self, node: Located) -> int:
        return self._offset(node.lineno, node.col_offset)

    def end(self, node: Located) -> int:
        return self._offset(last_line(node), node.end_col_offset or 0)

    def code(self, node: Located) -> str:
        return self.text[self.start(node) : self.end(node)]

    def ends_line(self, node: Located) -> bool:
        """Whether at most a comment follows the node on its last line."""
        rest = self.text[self.end(node) : self.line_start(last_line(node) + 1)]
        return rest.strip(" \t\r\n;")[:1] in ("", "#")

    def has_own_lines(self, statement: ast.stmt) -> bool:
        return statement.col_offset == len(self.indent(statement.lineno)) and self.ends_line(statement)

    def line_above_comments(self, statement: ast.stmt) -> int:
        """The first line of the statement, or of the comments that lead up to it."""
        line = first_line(statement)
        while self.line(line - 1).startswith(self.indent(statement.lineno) + "#"):
            line -= 1
        return line

    def line_after(self, statement: ast.stmt) -> int:
        """Comments that are indented under a block belong to it, though `ast` ends it before them."""
        line = last_line(statement) + 1
        while self.line(line).lstrip().startswith("#") and len(self.indent(line)) > statement.col_offset:
            line += 1
        return line

    def is_blank(self, line: int) -> bool:
        return not self.line(line).strip()

    def _offset(self, line: int, column: int) -> int:
        # `ast` counts columns in UTF-8 bytes, whatever the file's encoding.
        return self.line_start(line) + len(self.line(line).encode()[:column].decode())


def first_line(node: Located) -> int:
    """Decorators included."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def last_line(node: Located) -> int:
    return node.end_lineno or node.lineno


def without_comments(punctuation: str) -> str:
    """Blanks them out, so offsets hold. Only for the text between expressions, where no string can hold a `#`."""
    return re.sub(r"#[^\r\n]*", lambda comment: " " * len(comment[0]), punctuation)


def is_library(place: Place) -> bool:
    path = Path(place.file)
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts) or path.is_relative_to(ENGINE_FOLDER)


def is_users_graph(shape: GraphShape) -> bool:
    return shape.declared_at is not None and not is_library(shape.declared_at)


@contextmanager
def reading_unsaved(contents: Mapping[Path, bytes]) -> Iterator[None]:
    """Within this, and on this thread, these contents are read in place of the files'."""
    token = _unsaved.set(contents)
    try:
        yield
    finally:
        _unsaved.reset(token)


def read_document(place: Place) -> Document:
    path = Path(place.file)
    try:
        return _parser_of(path)(_unsaved.get({}).get(path) or path.read_bytes())
    except OSError as error:
        raise SourceError(place, f"The file cannot be read ({error.strerror}).") from error
    except SyntaxError as error:
        raise SourceError(Place(place.file, error.lineno or 1), f"Mend this first: {error.msg}.") from error
    except (RecursionError, MemoryError) as error:
        raise SourceError(
            place, "The code in this file is nested too deeply to read. Split its longest statement."
        ) from error
    except ValueError as error:
        raise SourceError(place, f"The file is not Python text ({error}).") from error


@lru_cache(maxsize=64)
def _parser_of(path: Path) -> Callable[[bytes], Document]:
    """Remembers few versions of a file: a tree takes a hundred times the room of its text, and each save makes one."""
    return lru_cache(maxsize=3)(partial(Document, path))


_unsaved: ContextVar[Mapping[Path, bytes]] = ContextVar("unsaved")
