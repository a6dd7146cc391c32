"""Drops the imports and variables that a change has left unused. Those that were unused before it stay."""

import ast
import re
from collections import Counter

from studio.source.splicing.draft import Draft
from studio.source.splicing.erasing import erase_statements
from studio.source.splicing.imported_names import drop_imported
from studio.source.syntax.document import Definition, Document


def drop_orphaned_imports(draft: Draft, before: Document) -> None:
    """Drops the imports that the file used `before` and uses no more."""
    orphans = _used_names(before) - _used_names(draft.document)
    emptied: set[ast.stmt] = set()
    for statement in draft.document.tree.body:
        if isinstance(statement, ast.Import | ast.ImportFrom) and draft.document.has_own_lines(statement):
            gone = {alias for alias in statement.names if (alias.asname or alias.name) in orphans}
            if len(gone) == len(statement.names):
                emptied.add(statement)
            elif gone and isinstance(statement, ast.ImportFrom):
                drop_imported(draft, statement, gone)
    erase_statements(draft, emptied)


def _used_names(document: Document) -> set[str]:
    """With those in quoted types and in `__all__`."""
    used = set()
    for each in document.parents:
        match each:
            case ast.Name(id=name):
                used.add(name)
            case ast.Constant(value=str(word)) if word[:1].isupper():
                used.add(word)
            case ast.Assign(targets=[ast.Name(id="__all__")]):
                used.update(re.findall(r"\w+", document.code(each)))
        if hint := getattr(each, "annotation", None) or getattr(each, "returns", None):
            # A `Literal` lists nodes, which are often named after imported functions.
            used.update(re.findall(r"\w+", re.sub(r"Literal\[.*?\]", "", ast.unparse(hint))))
    return used


def drop_orphaned_local(draft: Draft, original: Document) -> bool:
    """Drops one assignment that only the pruned tests read, unless it may have an effect. Says whether it did."""
    document = draft.document
    before = _unread_locals(original)
    for key, statement in _unread_locals(document).items():
        can_go = document.has_own_lines(statement) and len(document.block(statement)) > 1
        if key not in before and can_go and _only_reads(document, statement):
            erase_statements(draft, {statement})
            return True
    return False


def _only_reads(document: Document, statement: ast.stmt) -> bool:
    function = document.parents[statement]
    assert isinstance(function, Definition)
    harmless = {"len", *(f"{each.arg}.get" for each in function.args.args if each.arg != "self")}
    return not any(
        isinstance(each, ast.Await | ast.Yield | ast.YieldFrom | ast.NamedExpr)
        or (isinstance(each, ast.Call) and ast.unparse(each.func) not in harmless)
        for each in ast.walk(statement)
    )


def _unread_locals(document: Document) -> dict[tuple[str, str], ast.stmt]:
    """By the names of the function and of the variable."""
    found: dict[tuple[str, str], ast.stmt] = {}
    for function in (each for each in document.members if isinstance(each, Definition)):
        parts = list(ast.walk(function))
        words = Counter(each.id for each in parts if isinstance(each, ast.Name))
        words.update(name for each in parts if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names)
        for statement in function.body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                    found |= {(function.name, name): statement} if words[name] == 1 else {}
    return found
