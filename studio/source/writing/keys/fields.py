"""Writes the parts of a key's line in a class: its type, its reducer and its default."""

import ast
import builtins
import typing

from engine.worker.protocol.shape import Place
from studio.source.parsing import parse_expression
from studio.source.reading.state import StateClass
from studio.source.syntax.document import SourceError, last_line
from studio.source.writing.workbench import Page

_EMPTY = {"str": '""', "int": "0", "float": "0.0", "bool": "False"}
_MESSAGES = ("AnyMessage", "BaseMessage", "AIMessage", "HumanMessage", "SystemMessage", "ToolMessage")
_ABSTRACT = ("Callable", "Iterable", "Mapping", "Sequence")


def is_docstring(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant) and statement.value.value != ...
    )


def append_field(page: Page, cls: ast.ClassDef, field: str) -> None:
    document, first = page.document, cls.body[0]
    if not document.has_own_lines(first):
        raise SourceError(document.place(cls), "This class is written on one line. Give its body lines of its own.")
    line = document.indent(first.lineno) + field
    leading = []
    for statement in cls.body:
        if isinstance(statement, ast.AnnAssign) or is_docstring(statement):
            leading.append(statement)
        elif document.code(statement) in ("pass", "..."):
            page.draft.rewrite(statement, field)
            return
    if not leading:
        page.draft.insert_lines(document.line_above_comments(first), [line, ""])
    else:
        page.draft.insert_lines(last_line(leading[-1]) + 1, ["", line] if is_docstring(leading[-1]) else [line])


def with_default(page: Page, state: StateClass, kind: str, default: str | None, *, is_reduced: bool) -> tuple[str, str]:
    container = kind.partition("[")[0].lower().replace("sequence", "list")
    if default is None and container in ("list", "dict", "set"):
        factory = container
    elif default is not None and default.startswith(("[", "{")):
        factory = {"[]": "list", "{}": "dict"}.get(default, f"lambda: {default}")
    elif default := default or _EMPTY.get(kind, "").replace('"', page.style.quote):
        return kind, default
    else:
        is_optional = "None" in kind or kind.startswith(("Optional", "Any"))
        return kind if is_optional or is_reduced else f"{kind} | None", "None"
    maker = page.imports.require(*(("dataclasses", "field") if state.kind == "dataclass" else ("pydantic", "Field")))
    return kind, f"{maker}(default_factory={factory})"


def annotation_code(page: Page, kind: str, marks: list[str]) -> str:
    return f"{page.imports.require('typing', 'Annotated')}[{', '.join([kind, *marks])}]" if marks else kind


def reducer_code(page: Page, name: str, line: int) -> str:
    module, _, function = name.rpartition(".")
    if module == "operator" and function.isidentifier():
        imports = page.imports
        return imports.existing(module, function, line) or f"{imports.require(module, before=line)}.{function}"
    if name == "add_messages" and name not in page.names.bound:
        return page.imports.require("langgraph.graph.message", name)
    return checked_code(page, name, line)


def checked_code(page: Page, text: str, line: int) -> str:
    """Checks that text from a person is one expression that can run at a line, and imports the usual types in it."""
    try:
        syntax = parse_expression(text := text.strip())
    except (SyntaxError, ValueError) as error:
        raise SourceError(None, f"{text!r} is not a Python expression. Write one such as list[str].") from error
    if "\n" in text or "\r" in text or isinstance(syntax.body, ast.Tuple) or "#" in text[syntax.body.end_col_offset :]:
        text = ast.unparse(syntax)
    parameters = {each.arg for each in ast.walk(syntax) if isinstance(each, ast.arg)}
    for name in sorted({each.id for each in ast.walk(syntax) if isinstance(each, ast.Name)} - parameters):
        binders = page.names.bound_in(page.document.tree, name)
        if hasattr(builtins, name) or any(getattr(each, "lineno", line) < line for each in binders):
            continue
        module = (
            "collections.abc" if name in _ABSTRACT else "langchain_core.messages" if name in _MESSAGES else "typing"
        )
        if binders or (module == "typing" and name not in typing.__all__) or page.imports.require(module, name) != name:
            raise SourceError(
                Place(str(page.document.path), line), f"{name} is not defined above here. Import or define it first."
            )
    return text
