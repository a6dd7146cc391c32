"""Finds the chat model that a new node can call, or brings in the one that a new project starts with."""

import ast
import re
from itertools import takewhile

from studio.source.syntax.document import last_line
from studio.source.syntax.names import Names
from studio.source.syntax.resolver import project_of
from studio.source.writing.keys.fields import is_docstring
from studio.source.writing.workbench import Workbench

_MODEL_MAKER = re.compile(r"(Azure)?Chat(?!Prompt|Message)[A-Z]\w*|\w+_chat_model|real_model_or")


def chat_model(work: Workbench) -> str | None:
    """The variable that holds it. Ends the step if it has to write one."""
    if not _model_of(work) and _has_template_model(work):
        _make_model(work)
    return _model_of(work)


def _model_of(work: Workbench) -> str | None:
    """The first chat model that the file keeps in a variable at its top level, where any function can call it."""
    for statement in work.home.document.tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                if _makes_model(work.builder.names, statement.value):
                    return name
    return None


def _has_template_model(work: Workbench) -> bool:
    """Whether the project still has the two modules that a new one starts with."""
    folder = work.home.document.path.parent
    wanted = {folder / "model.py": b"\ndef real_model_or(", folder / "script.py": b"\ndef script("}
    is_importable = project_of(work.home.document.path)[:1] == [folder]
    return is_importable and all(file.is_file() and code in file.read_bytes() for file, code in wanted.items())


def _make_model(work: Workbench) -> None:
    page, document = work.home, work.home.document
    maker, script = page.imports.require("model", "real_model_or"), page.imports.require("script", "script")
    above = takewhile(
        lambda each: is_docstring(each) or isinstance(each, ast.Import | ast.ImportFrom), document.tree.body
    )
    line = max(map(last_line, above), default=0) + 1
    page.draft.insert_lines(line, ["", f"{page.style.claim('model')} = {maker}({script})"])
    work.settle()


def _makes_model(names: Names, value: ast.expr | None) -> bool:
    match value:
        case ast.Call(func=ast.Attribute(value=model, attr="bind_tools")):
            return _makes_model(names, model)
    return is_new_model(names, value)


def is_new_model(names: Names, value: ast.AST | None) -> bool:
    """Whether it makes a chat model, with nothing bound to it."""
    return isinstance(value, ast.Call) and bool(_MODEL_MAKER.fullmatch(names.title(value.func) or ""))
