"""Writes copied nodes into a graph, with whichever of their functions, imports and keys its file lacks."""

import ast
import os
import re
from collections import defaultdict
from pathlib import Path
from string import Template

from studio.source.edits.clipboard import Clip, ClipDefinition, ClipImport, pasted_names
from studio.source.edits.foresee import pasted_target
from studio.source.parsing import parse_expression, parse_module
from studio.source.syntax.document import Definition, SourceError
from studio.source.syntax.names import PACKAGES
from studio.source.writing.call_writer import CallWriter
from studio.source.writing.clipboard.carried_keys import add_missing_keys
from studio.source.writing.clipboard.copying import home_of
from studio.source.writing.function_site import FunctionSite
from studio.source.writing.workbench import Workbench


def paste(work: Workbench, clip: Clip) -> None:
    add_missing_keys(work, clip.keys)
    _Paster(work, clip).paste()


class _Paster:
    def __init__(self, work: Workbench, clip: Clip) -> None:
        self._work = work
        self._clip = clip
        self._page = work.home
        self._calls = CallWriter(work)
        self._nodes = pasted_names(work.shape, (node.name for node in clip.nodes))
        self._is_same_file = Path(clip.file) == work.home.document.path
        self._values = {f"node_{i}": work.home.style.string(self._target(name)) for i, name in enumerate(clip.mentions)}
        self._holes = {name: f"name_{index}" for index, name in enumerate(clip.names)}
        self._values |= {hole: name for name, hole in self._holes.items()}

    def paste(self) -> None:
        clip, calls, string = self._clip, self._calls, self._page.style.string
        if clip.home is not None and not (self._is_same_file and clip.home == home_of(self._work.builder)):
            reason = (
                "The copied nodes rely on variables of the code that built their graph. Paste them into that graph."
            )
            raise SourceError(self._work.shape.declared_at, reason)
        for each in clip.imports:
            self._values[self._holes[each.spelling]] = self._import(each)
        self._write_definitions()
        functions = {self._values[self._holes[each.name]] for each in clip.definitions if each.is_own}
        for node in clip.nodes:
            arguments = [self._fill(each) for each in node.arguments]
            calls.add_node(self._nodes[node.name], *arguments, is_function=arguments[0] in functions)
        for edge in (each for each in clip.shape.edges if each.kind == "fixed"):
            calls.add_edge(self._nodes[edge.source], self._nodes[edge.target])
        for sources, target in clip.joins:
            calls.add_join([self._nodes[source] for source in sources], self._nodes[target])
        for router in clip.routers:
            routes = [
                (self._answer(answer) if answer else string(self._target(to)), self._target(to))
                for answer, to in router.routes
            ]
            function = self._fill(router.function)
            calls.add_router(self._nodes[router.source], function, list(dict.fromkeys(routes)), listed=bool(routes))

    def _target(self, name: str) -> str:
        return pasted_target(self._work.shape, self._nodes, name)

    def _answer(self, code: str) -> str:
        return (
            self._page.style.string(ast.literal_eval(parse_expression(code))) if code[0] in "'\"" else self._fill(code)
        )

    def _fill(self, code: str) -> str:
        return Template(code).substitute(self._values)

    def _import(self, wanted: ClipImport) -> str:
        if self._is_same_file and self._page.names.bound_in(self._page.document.tree, wanted.spelling):
            return wanted.spelling
        module = wanted.module
        root, _, rest = module.partition(".")
        if root in PACKAGES and rest:
            module = f"langgraph.{rest}"
        elif not root:
            module = _rebased(module, Path(self._clip.file), self._page.document.path)
        # `import a.b` binds `a`, and that is what the code says.
        is_package = wanted.name is None and module.startswith(f"{wanted.spelling}.")
        wish = module if is_package else wanted.spelling
        spelling = self._page.imports.require(module, wanted.name, before=self._calls.node_site.lineno, wish=wish)
        return wanted.spelling if is_package and spelling == module else spelling

    def _write_definitions(self) -> None:
        groups: dict[str, list[ClipDefinition]] = defaultdict(list)
        for definition in self._clip.definitions:
            groups[definition.name].append(definition)
        site = FunctionSite(self._work, self._calls.node_site, top_level_after=0)
        self._values["state"] = site.state_type() or "object"
        present = {name: line for name, group in groups.items() if (line := self._line_of(name, group))}
        new = [name for name in groups if name not in present]
        for name in new:
            wish = self._nodes.get(name) or re.sub(r"_[0-9]+$", "", name) if name in self._page.names.bound else name
            self._values[self._holes[name]] = self._page.style.claim(wish)
        # What is only called later need not come first, but there is no telling which that is.
        needed = "".join(each.code for name in new for each in groups[name])
        floor = max((line for name, line in present.items() if f"${{{self._holes[name]}}}" in needed), default=0)
        site = FunctionSite(self._work, self._calls.node_site, top_level_after=floor)
        blocks: list[str] = []
        for definition in (each for each in self._clip.definitions if each.name in new):
            code = self._reindent(self._fill(definition.code))
            if blocks and not any(re.match(r"(async|def|class)\b|@", each) for each in (blocks[-1], code)):
                blocks[-1] += f"\n{code}"
            else:
                blocks.append(code)
        site.write(*blocks)

    def _line_of(self, name: str, group: list[ClipDefinition]) -> int | None:
        """Where the file already has this very definition, if that one will do."""
        document = self._page.document
        binders = self._page.names.bound_in(document.tree, name)
        if not binders:
            return None
        statement, builder = document.statement(binders[0]), self._work.builder
        in_use = (builder.names.definition(each) for call in builder.calls for each in call.functions)
        if group[0].is_own and statement in in_use:
            return None
        wanted = parse_module(self._fill(group[0].code)).body[0]
        # A model or a prompt that has been changed since it was copied is still the one that is meant.
        is_kept = self._is_same_file and not isinstance(statement, Definition)
        return statement.lineno if is_kept or ast.dump(statement) == ast.dump(wanted) else None

    def _reindent(self, code: str) -> str:
        """Leaves alone the lines inside strings, whose spaces are part of their text."""
        old, new = self._clip.indent, self._page.style.indent
        if old == new:
            return code
        strings = (each for each in ast.walk(parse_module(code)) if isinstance(each, ast.Constant | ast.JoinedStr))
        inside = {line for each in strings for line in range(each.lineno + 1, (each.end_lineno or 0) + 1)}
        margin = re.compile(f"^(?:{old})+")
        lines = enumerate(code.split("\n"), 1)
        return "\n".join(
            text if n in inside else margin.sub(lambda m: m[0].replace(old, new), text) for n, text in lines
        )


def _rebased(module: str, old_file: Path, new_file: Path) -> str:
    """A relative import, as another file has to write it."""
    name = module.lstrip(".")
    steps = Path(os.path.relpath(old_file.parents[len(module) - len(name) - 1], new_file.parent)).parts
    return "." * (steps.count("..") + 1) + ".".join(step for step in (*steps, name) if step not in ("..", ""))
