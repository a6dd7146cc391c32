"""Follows an expression to the code that gives it its value, across the project's files, without running any.

`Names` answers within one file. This goes further, one hop at a time: from a name to what binds it, from an import to
a module's member, and from an attribute to a member of its owner. It stops wherever the next hop would depend on what
runs, and gives the expression that it has reached. So it never fails: callers look at the kind of syntax they get.
"""

import ast
from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.worker.protocol.shape import Place
from studio.source.syntax.code import Code
from studio.source.syntax.document import (
    ENGINE_FOLDER,
    Function,
    SourceError,
    first_line,
    is_library,
    read_document,
)
from studio.source.syntax.names import PACKAGES, Names

_MOST_HOPS = 80
"""Each link in a chain of calls is one, and hundreds would overflow the stack."""


class Resolver:
    """Reads each file once. `langgraph` imports lead into the engine, as they do when the code runs."""

    def __init__(self, roots: Sequence[Path] = (), home: Names | None = None) -> None:
        """`home` has been read already. Reading it again could find it changed, with other syntax."""
        self._roots = roots
        self._learned = home.learned if home else None
        self._files = {home.document.path: home} if home else {}
        self._modules: dict[tuple[Path, str, int], Code | None] = {}
        self._lines: dict[Names, dict[int, list[ast.AST]]] = {}
        self._resolved: dict[ast.AST, Code] = {}
        self._members: dict[tuple[ast.AST, str], Code | None] = {}
        self._depth = 0
        self.failures: list[SourceError] = []
        """Why files that were needed could not be read."""

    def file(self, path: Path) -> Code:
        """Raises `SourceError` where the file is not readable Python."""
        if path not in self._files:
            self._files[path] = Names(read_document(Place(str(path), 1)), self._learned)
        return Code(self._files[path], self._files[path].document.tree)

    def module(self, name: str, importer: Path, level: int = 0) -> Code | None:
        if (key := (importer, name, level)) not in self._modules:
            paths = (
                path
                for stem in self._stems(name, importer, level)
                for path in (stem / "__init__.py", stem.parent / f"{stem.name}.py")
            )
            self._modules[key] = next((self._readable(path) for path in paths if path.is_file()), None)
        return self._modules[key]

    def function_at(self, place: Place | None) -> Code | None:
        found = [each for each in self._on_line(place) if isinstance(each.syntax, Function)]
        # Two lambdas on one line cannot be told apart.
        return found[0] if len(found) == 1 else None

    def calls_at(self, place: Place | None) -> list[Code]:
        return [each for each in self._on_line(place) if isinstance(each.syntax, ast.Call)]

    def resolve(self, code: Code) -> Code:
        """Follows variables, imports and attributes as far as they lead."""
        if code.syntax not in self._resolved and self._depth < _MOST_HOPS:
            # Set first, so that a circle of imports ends where it began.
            self._resolved[code.syntax] = code
            self._depth += 1
            if step := self._step(code):
                self._resolved[code.syntax] = self.resolve(step)
            self._depth -= 1
        return self._resolved.get(code.syntax, code)

    def product(self, code: Code) -> Code:
        """Like `resolve`, but also enters the functions that are called, where they have one result."""
        seen = set()
        while (code := self.resolve(code)).syntax not in seen and isinstance(code.syntax, ast.Call):
            seen.add(code.syntax)
            callee = self.resolve(code.at(code.syntax.func))
            results = (
                {self.resolve(each) for each in callee.results()} if isinstance(callee.syntax, Function) else set()
            )
            if len(results) != 1 or callee.document.path.is_relative_to(ENGINE_FOLDER):
                break
            code = results.pop()
        return code

    def text(self, code: Code) -> str | None:
        """The string that an expression always gives."""
        if not isinstance(code.syntax, ast.expr):
            return None
        if (text := code.names.text(code.syntax)) is not None:
            return text
        match code.names.definition(code.syntax):
            case ast.Attribute(value=member, attr="value"):
                return self.text(code.at(member))
            case ast.alias() | ast.Attribute() if isinstance((origin := self.resolve(code)).syntax, ast.expr):
                return origin.names.text(origin.syntax)
        return None

    def helper_called(self, call: Code) -> Code | None:
        """The project's own function that a call runs."""
        if not isinstance(call.syntax, ast.Call):
            return None
        function = self.resolve(call.at(call.syntax.func))
        return function if isinstance(function.syntax, Function) and not is_library(function.place) else None

    def member(self, owner: Code, name: str) -> Code | None:
        """An attribute of a module, of a class or of an instance of one."""
        if (key := (owner.syntax, name)) not in self._members:
            # Set first, for modules that import everything from each other.
            self._members[key] = None
            self._members[key] = self._find_member(owner, name)
        return self._members[key]

    def _find_member(self, owner: Code, name: str) -> Code | None:
        names = owner.names
        match owner.syntax:
            case ast.Module(body=body):
                if binder := names.in_force(names.bound_in(owner.syntax, name)):
                    return _value_of(owner.at(binder))
                stars = [each for each in body if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]
                found = (self._imported(owner.at(star), name) for star in reversed(stars))
                return next(filter(None, found), None)
            case ast.ClassDef(bases=bases):
                if stores := [each for each in ast.walk(owner.syntax) if _is_stored_on_self(each, name)]:
                    values = [each for each in map(names.assigned, stores) if not _is_none(each)]
                    return owner.at(values[0]) if len(values) == 1 and values[0] else None
                if binder := names.in_force(names.bound_in(owner.syntax, name)):
                    return _value_of(owner.at(binder))
                parents = (self.resolve(owner.at(base)) for base in bases)
                return next(filter(None, (self.member(each, name) for each in parents)), None)
            case ast.Call(func=maker) if isinstance((cls := self.resolve(owner.at(maker))).syntax, ast.ClassDef):
                return self.member(cls, name)
        return None

    def _step(self, code: Code) -> Code | None:
        names, document = code.names, code.document
        match code.syntax:
            case ast.Name(id="self" | "cls"):
                around = document.ancestors(code.syntax)
                return next((code.at(each) for each in around if isinstance(each, ast.ClassDef)), None)
            case ast.Name(id=name):
                if binders := names.binders(code.syntax):
                    binder = names.in_force(binders, code.syntax)
                    return _value_of(code.at(binder)) if binder else None
                return self.member(code.at(document.tree), name)
            case ast.alias(name=name, asname=asname):
                if isinstance(statement := document.parents[code.syntax], ast.ImportFrom):
                    return self._imported(code.at(statement), name)
                return self.module(name if asname else name.partition(".")[0], document.path)
            case ast.Attribute(value=owner, attr=name):
                holder = self.product(code.at(owner))
                if holder.document.path.name == "__init__.py" and isinstance(holder.syntax, ast.Module):
                    return self.member(holder, name) or self.module(name, holder.document.path, 1)
                return self.member(holder, name)
            case ast.Await(value=value) | ast.NamedExpr(value=value):
                return code.at(value)
            case ast.Call(func=function, args=[_, value]) if names.title(function) == "cast":
                return code.at(value)
        return None

    def _imported(self, statement: Code, name: str) -> Code | None:
        assert isinstance(statement.syntax, ast.ImportFrom)
        source, level, importer = statement.syntax.module or "", statement.syntax.level, statement.document.path
        module = self.module(source, importer, level)
        # A package that imports its own submodule must not be asked for that name again.
        found = self.member(module, name) if module and module.names is not statement.names else None
        return found or self.module(f"{source}.{name}".lstrip("."), importer, level)

    def _stems(self, name: str, importer: Path, level: int) -> Iterator[Path]:
        parts = name.split(".") if name else []
        if level:
            yield from (folder.joinpath(*parts) for folder in importer.parents[level - 1 : level])
            return
        # The import path is not always known, so a package is also looked for around the file that imports it.
        around = [folder.parent for folder in importer.parents if folder.name == parts[0]]
        beside = [] if (importer.parent / "__init__.py").is_file() else [importer.parent]
        if parts[0] != "langgraph":
            yield from (folder.joinpath(*parts) for folder in (*beside, *self._roots, *around, *project_of(importer)))
        if parts[0] in PACKAGES:
            yield ENGINE_FOLDER.joinpath(*parts[1:])

    def _readable(self, path: Path) -> Code | None:
        try:
            return self.file(path)
        except SourceError as error:
            self.failures.append(error)
            return None

    def _on_line(self, place: Place | None) -> list[Code]:
        if place is None or (module := self._readable(Path(place.file))) is None:
            return []
        if module.names not in self._lines:
            lines = self._lines[module.names] = {}
            for each in module.document.parents:
                if isinstance(each, ast.Call):
                    lines.setdefault(each.func.end_lineno or each.lineno, []).append(each)
                elif isinstance(each, Function):
                    lines.setdefault(first_line(each), []).append(each)
        return [module.at(each) for each in self._lines[module.names].get(place.line, ())]


def project_of(file: Path) -> list[Path]:
    """The folders that the imports of a file start from, its manifest's first. None where it has no manifest."""
    root = next((folder for folder in file.parents if (folder / "langgraph.json").is_file()), None)
    return [root, root / "src"] if root else []


def _value_of(binder: Code) -> Code | None:
    if not isinstance(binder.syntax, ast.Name):
        return binder
    return binder.at(value) if (value := binder.names.assigned(binder.syntax)) else None


def _is_stored_on_self(syntax: ast.AST, name: str) -> bool:
    match syntax:
        case ast.Attribute(value=ast.Name(id="self"), attr=attribute, ctx=ast.Store()):
            return attribute == name
    return False


def _is_none(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Constant) and value.value is None
