"""Makes a thread file.

History stores patches, and a secret may lie across two of them. So each state is rebuilt and scrubbed whole, and the
patches are made afresh from the results.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path, PurePath
from threading import Event
from typing import Any

from engine.checkpoint.call_records import Call, Request, Response
from engine.checkpoint.differences import Patch, difference
from engine.checkpoint.history import History
from engine.checkpoint.masks import unmasked
from engine.checkpoint.quotes import unquoted
from engine.checkpoint.records import Progress, Route, Tree
from engine.checkpoint.rows import Row, read_progress, unpack
from engine.checkpoint.shared_parts import Rewriter
from engine.checkpoint.states import FROM_ENCLOSING, States, written_trees
from engine.secret_names import SECRET_NAME
from studio.errors import Cancelled, StepgraphError
from studio.files import write_atomically
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import Rows, inserting, snapshot
from studio.runner.sharing.consistency import checked
from studio.runner.sharing.contents import with_places
from studio.runner.sharing.envelope import InvalidContents, packed_file
from studio.runner.sharing.scrubbing import Scrubber
from studio.runner.sharing.secret_texts import SecretTexts
from studio.runner.sharing.tree_checks import only_picks

Fields = dict[str, Any]


def share_thread(
    project: Project, history: History, thread: str, file: Path, cancelled: Event | None = None
) -> Sequence[str]:
    """Returns what was removed, in words. Once `cancelled` is set it raises `Cancelled`, and leaves the file alone."""

    def check_cancelled() -> None:
        if cancelled and cancelled.is_set():
            raise Cancelled

    rows = snapshot(history, thread)
    if not (rows["studio_runs"] and rows["stepgraph_checkpoints"]):
        raise StepgraphError(f"{project.title} has no thread {thread!r}, or it has no steps yet.")
    texts = SecretTexts([project.variables(), os.environ], Path.home())
    with closing(Catalogue(":memory:")) as copy:
        copy.history.write(inserting(rows, thread))
        contents = _Export(rows, copy.history, Scrubber(texts), project.root).contents(check_cancelled)
        # What stood under a secret's name may also have been printed, or put in a prompt.
        if texts.index_new_secrets():
            contents = _Export(rows, copy.history, Scrubber(texts), project.root).contents(check_cancelled)
    removed = sorted(texts.removed)
    try:
        # No file is written that its reader would refuse.
        content = packed_file(checked(contents | {"removed": removed}))
        check_cancelled()
        write_atomically(file, content)
    except InvalidContents as error:
        raise StepgraphError(f"This thread cannot be shared: {error}.") from error
    except OSError as error:
        raise StepgraphError(f"{file}: cannot be written ({error.strerror}).") from error
    return removed


class _Export:
    def __init__(self, rows: Rows, history: History, scrub: Scrubber, root: Path) -> None:
        self._rows, self._history, self._scrub, self._root = rows, history, scrub, root
        [self._thread] = rows["studio_threads"]
        self._states = States(history, self._thread["id"])
        bodies = {row["digest"]: row["body"] for row in rows["stepgraph_call_parts"]}
        read = cache(lambda digest: unpack(bodies[digest]))
        # A tool's schema may well describe a parameter named "password".
        self._values, self._schemas = Rewriter(read, scrub.value), Rewriter(read, scrub.texts)

    def contents(self, check_cancelled: Callable[[], None]) -> Fields:
        rows, scrub = self._rows, self._scrub
        shapes = {row["digest"]: self._placed(json.loads(row["shape"])) for row in rows["studio_shapes"]}
        runs = sorted(rows["studio_runs"], key=lambda run: run["id"])
        return {
            "id": scrub.text(self._thread["id"]),
            "graph": scrub.text(self._thread["graph"]),
            "metadata": next(map(self._metadata, rows["studio_thread_metadata"]), None),
            "shapes": list(shapes.values()),
            "runs": [self._run(run, list(shapes).index(run["shape"])) for run in runs],
            "branches": {row["first_step"]: scrub.text(row["name"]) for row in rows["studio_branches"]},
            "steps": list(self._steps(check_cancelled)),
            "progress": [self._progress(row) for row in rows["stepgraph_progress"]],
            "calls": [self._call(row) for row in rows["stepgraph_calls"]],
            "parts": {digest: json.loads(text) for digest, text in (self._values.made | self._schemas.made).items()},
            "store_writes": [self._store_write(row) for row in rows["stepgraph_store_writes"]],
            "store_jumps": [
                {"id": row["id"], "back_to": row["back_to"], "is_fork": bool(row["is_fork"])}
                for row in rows["stepgraph_store_jumps"]
            ],
            "title": scrub.title(self._thread["title"]),
        }

    def _metadata(self, row: Fields) -> Fields:
        metadata = self._scrub.value(json.loads(row["metadata"]))
        return {"metadata": metadata, "created": row["created"], "updated": row["updated"]}

    def _run(self, row: Fields, shape: int) -> Fields:
        return {
            "id": row["id"],
            "shape": shape,
            "code_version": row["code_version"],
            "status": "stopped" if row["status"] == "running" else row["status"],
            "failure": self._placed(json.loads(row["failure"] or "null")),
            "updated": row["updated"],
            "has_input": bool(row["has_input"]),
            "settings": self._scrub.value(json.loads(row["settings"]) | {"withheld": []}),
        }

    def _steps(self, check_cancelled: Callable[[], None]) -> Iterator[Fields]:
        rows, scrub = self._history.rows_since(self._thread["id"], 0)[0], self._scrub
        self._states.add(rows)
        places = {row.checkpoint.id: place for place, row in enumerate(rows)}
        # With durability="exit", a subgraph is saved before the step that it lies in.
        if any(places.get(id, 0) > place for place, row in enumerate(rows) for id in row.checkpoint.parents.values()):
            rows.sort(key=lambda row: row.checkpoint.id)
        children = Counter(row.checkpoint.parent for row in rows)
        parents: dict[str | None, Tree] = {None: {}}
        for row in rows:
            check_cancelled()
            checkpoint, state = row.checkpoint, self._states.at(row)
            clean = scrub.value(state)
            change = self._change(row, parents[checkpoint.parent], clean)
            children[checkpoint.parent] -= 1
            if not children[checkpoint.parent]:
                del parents[checkpoint.parent]
            if children[checkpoint.id]:
                parents[checkpoint.id] = clean
            results = [
                [scrub.text(node), [self._write(*each, state, clean) for each in writes], time, self._placed(notes)]
                for node, writes, time, notes in checkpoint.results
            ]
            named = {"ns": row.ns, **checkpoint._replace(routes=(), held=(), results=(), metadata={})._asdict()}
            yield scrub.texts(named) | {
                "change": change,
                "routes": [self._route(route, row) for route in checkpoint.routes],
                "held": [self._route(route, row) for route in checkpoint.held],
                "results": results,
                "metadata": scrub.value(dict(checkpoint.metadata)),
            }

    def _change(self, row: Row, before: Tree, after: Tree) -> Patch:
        if row.whole:
            return ["=", after]
        change = difference(before, after)
        for key, patch in row.change[1].items() if row.change else ():
            if change and key in change[1] and patch[0] == FROM_ENCLOSING and only_picks(patch[1]):
                change[1][key] = patch
        return change

    def _write(self, key: str, patch: Patch, state: Tree, clean: Tree) -> list[Any]:
        name = self._scrub.text(key)
        if only_picks(patch):
            return [name, patch]
        assert patch
        if patch[0] == "=":
            return [name, ["=", self._scrub.under(key, _with_edited_quotes_in_full(patch[1], state))]]
        [(_, written)] = written_trees([(key, patch)], state)
        return [name, difference(clean.get(name), self._scrub.under(key, written))]

    def _route(self, route: Route, row: Row | None = None) -> list[Any]:
        payload = list(route.payload)
        if row and payload:
            payload = _with_edited_quotes_in_full(payload, self._states.quoted_by(row, route))
        return [*self._scrub.texts(route[:4]), [self._scrub.value(each) for each in payload]]

    def _progress(self, row: Fields) -> Fields:
        stored, scrub = read_progress(row["body"]), self._scrub
        named = replace(Progress(), subgraphs=stored.subgraphs, memory=stored.memory, error=stored.error)
        progress = scrub.texts(asdict(named)) | {
            "writes": stored.writes and [(scrub.text(key), scrub.under(key, tree)) for key, tree in stored.writes],
            "routes": [self._route(route) for route in stored.routes],
            "finished": stored.finished,
            "questions": [[id, scrub.value(value), scrub.texts(schema)] for id, value, schema in stored.questions],
            "answers": scrub.value(stored.answers),
            "calls": {scrub.text(name): scrub.value(result) for name, result in stored.calls.items()},
            "microseconds": stored.microseconds,
            "notes": self._placed(stored.notes),
        }
        return {key: scrub.text(row[key]) for key in ("ns", "checkpoint", "run", "task")} | {"progress": progress}

    def _call(self, row: Fields) -> Fields:
        request, response = json.loads(unpack(row["body"]))
        asked = Request(*request)
        tools = self._schemas.rewritten(asked.tools)
        clean = Request(*map(self._values.rewritten, asked._replace(tools=[])))._replace(tools=tools)
        call = Call(row["id"], *self._scrub.texts(json.loads(row["summary"])))
        return {
            # The digest of a request would confirm a guess at what was removed from it.
            "call": list(call if clean == asked else call._replace(key="")),
            "request": list(clean),
            "response": list(Response(*map(self._values.rewritten, response))),
        }

    def _store_write(self, row: Fields) -> Fields:
        item, scrub = json.loads(row["item"]), self._scrub
        value = json.loads(unmasked(row["value"] or "null"))
        return {
            "id": row["id"],
            "origins": row["origins"],
            "node": scrub.texts(json.loads(row["node"])),
            "item": scrub.texts(item),
            "value": scrub.under(next(filter(SECRET_NAME.search, item), ""), value),
            # The vectors stay behind: they were made from the text as it was.
            "is_indexed": row["dims"] != 0,
            "ttl": row["ttl"],
            "expires": row["expires"],
        }

    def _placed(self, record: Any) -> Any:
        """Scrubs a shape, a failure or a task's notes, and names their files from the project's folder."""
        return self._scrub.texts(_without_folder(with_places(record, self._relative), f"{self._root}{os.sep}"))

    def _relative(self, file: str) -> str:
        path = PurePath(file)
        if path.is_relative_to(self._root):
            return path.relative_to(self._root).as_posix()
        _, libraries, rest = path.as_posix().rpartition("site-packages/")
        return libraries + rest if libraries else path.name


def _with_edited_quotes_in_full(tree: Tree, state: Tree) -> Tree:
    if isinstance(tree, list):
        return [_with_edited_quotes_in_full(item, state) for item in tree]
    if not isinstance(tree, dict):
        return tree
    if tree.get("$") == "quote":
        return tree if only_picks(tree["v"]) else unquoted(tree, state)
    return {key: _with_edited_quotes_in_full(item, state) for key, item in tree.items()}


def _without_folder(tree: Any, folder: str) -> Any:
    if isinstance(tree, list):
        return [_without_folder(item, folder) for item in tree]
    if isinstance(tree, dict):
        return {key: _without_folder(item, folder) for key, item in tree.items()}
    return tree.replace(f'"{folder}', '"') if isinstance(tree, str) else tree
