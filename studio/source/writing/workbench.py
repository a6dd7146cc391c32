"""The project's files in the course of a change, with the graph that they would build.

Edits are written in steps. Within a step, all replacements are placed against one reading of the files. `settle`
ends it: the drafts become the text that is read next, and the shape's places follow their lines. So each step can
be written as if it were the only one, and nothing reaches the disk.
"""

import os
from functools import cached_property
from pathlib import Path

from engine.worker.protocol.shape import GraphShape, Place
from studio.source.change import FileChange, SourceChange
from studio.source.reading.answer_tracing import AnswerReader
from studio.source.reading.builder import Builder
from studio.source.reading.state import Schema
from studio.source.splicing.draft import Draft
from studio.source.splicing.imports import Imports, package_of
from studio.source.splicing.orphans import drop_orphaned_imports, drop_orphaned_local
from studio.source.splicing.style import Style
from studio.source.syntax.code import Code
from studio.source.syntax.document import Definition, Document, SourceError, read_document
from studio.source.syntax.names import Names
from studio.source.syntax.resolver import project_of
from studio.source.writing.relocating import moved, placed


class Page:
    """One file during one step."""

    def __init__(self, names: Names, builder: Builder) -> None:
        self.names = names
        self.document = names.document
        self.draft = Draft(self.document)
        self._builder = builder

    @cached_property
    def style(self) -> Style:
        calls = self._builder.calls if self.document is self._builder.document else []
        return Style(self.names, [part for call in calls for part in (*call.syntax.args, *call.syntax.keywords)])

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.names, self.style, package_of(self._builder.document))

    def finish(self) -> bytes:
        if "imports" in vars(self):
            self.imports.write(self.draft)
        return self.draft.content()


class Workbench:
    def __init__(self, shape: GraphShape) -> None:
        self.unsaved: dict[Path, bytes] = {}
        self._originals: dict[Path, Document] = {}
        self._needs_review = False
        self._begin(Builder(shape))

    def _begin(self, builder: Builder) -> None:
        self.builder = builder
        self.shape = builder.shape
        self.resolver = builder.resolver
        self.reader = AnswerReader(self.resolver)
        self.home = Page(builder.names, builder)
        """The builder's file."""
        self._pages = {self.home.document.path: self.home}

    @property
    def schema(self) -> Schema:
        return Schema(self.builder)

    @cached_property
    def project_files(self) -> set[Path]:
        """The Python under the graph's manifest, without environments and hidden folders."""
        found: set[Path] = set()
        for root in project_of(self.home.document.path)[:1]:
            for folder, folders, files in os.walk(root):
                is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
                folders[:] = [] if is_environment else [n for n in folders if n[0] != "." and n != "node_modules"]
                found.update(Path(folder, name) for name in files if name.endswith(".py"))
        return found

    def page(self, file: str | Path) -> Page:
        if (path := Path(file)) not in self._pages:
            self._pages[path] = Page(self.resolver.file(path).names, self.builder)
        return self._pages[path]

    def page_of(self, code: Code) -> Page:
        return self.page(code.document.path)

    def settle(self, shape: GraphShape | None = None) -> None:
        """Ends a step. Pass the new shape if the step has changed the graph; its new parts need no places."""
        drafts = {}
        for path, page in self._pages.items():
            if (content := self._finish(page)) != page.document.content:
                self._originals.setdefault(path, page.document)
                self.unsaved[path], drafts[str(path)] = content, page.draft
                self._needs_review |= page is not self.home or self._reaches_into_functions(page)
                self._check_syntax(path)
        builder = self.builder
        if drafts or shape not in (None, self.shape):
            builder = Builder(moved(shape or self.shape, drafts))
            builder.match(placed(builder))
        self._begin(builder)

    def tidy_locals(self) -> None:
        """Ends a step, and drops the variables of functions that the change so far has left unread."""
        self.settle()
        while any(drop_orphaned_local(self.page(path).draft, original) for path, original in self._originals.items()):
            self.settle()

    def tidy_imports(self) -> None:
        """Ends a step, and drops the imports that the change so far has left unused."""
        self.settle()
        for path, original in self._originals.items():
            drop_orphaned_imports(self.page(path).draft, original)
        self.settle()

    def change(self, description: str) -> SourceChange:
        files = (FileChange(path, self._originals[path].content, after) for path, after in self.unsaved.items())
        return SourceChange(description, tuple(f for f in files if f.before != f.after), self._needs_review)

    def _finish(self, page: Page) -> bytes:
        try:
            return page.finish()
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            reason = f"This file's encoding, {error.encoding}, cannot hold {letters!r}. Save it as UTF-8 first."
            raise SourceError(Place(str(page.document.path), 1), reason) from error

    def _check_syntax(self, path: Path) -> None:
        try:
            read_document(Place(str(path), 1))
        except SourceError as error:
            reason = "The way this code is laid out cannot be edited safely. Make the change in the code."
            raise SourceError(self.shape.declared_at, reason) from error

    def _reaches_into_functions(self, page: Page) -> bool:
        """The functions that build the graph do not count."""
        document = page.document
        building = {each for call in self.builder.calls for each in document.ancestors(call.syntax)}
        building.update(document.ancestors(self.builder.creation))
        functions = (each for each in document.members if isinstance(each, Definition) and each not in building)
        return any(page.draft.touches(document.start(each.body[0]), document.end(each)) for each in functions)
