"""Runs the calls of `@task` functions, as subtasks of the task that made them.

The loop never sees a subtask. It shares its caller's answers and saved results, and the caller does not end before
it has. So when the caller starts again, each call finds its saved result by its name and its order among the calls.
"""

from __future__ import annotations

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from hashlib import blake2b
from threading import Lock
from typing import Any
from uuid import UUID

from ..checkpoint.decoder import decode
from ..checkpoint.encoder import encode
from ..checkpoint.records import ORIGIN, Progress, Route
from ..constants import MISSING
from ..errors import GraphInterrupt, UnstorableValueError
from ..pregel.action import Action
from ..pregel.drivers import Procedure, Stopped, adrive, drive, sync_or_async
from ..pregel.execute import run_with_policies
from ..pregel.frame import Frame
from ..pregel.job_pools import DEFAULT_THREADS
from ..pregel.loop import Run
from ..pregel.parts import once, remembered
from ..pregel.program import Node
from ..pregel.task import Task

_starting = Lock()


class Subtask(Task):
    def __init__(self, caller: Frame, node: Node, input: Any, siblings: Subtasks) -> None:
        parent, number = caller.task, caller.parts_started
        route = Route(parent.node.name, node.name, "goto", None, (input,))
        super().__init__(node, route, caller.run.checkpoint, number, parent.ns)
        self.caller: Frame = caller
        self.siblings = siblings
        self.owner: Task = parent.owner if isinstance(parent, Subtask) else parent
        """The task of the step under which this one's progress is saved."""
        self.answers, self.questions, self.calls = parent.answers, parent.questions, parent.calls
        self.subgraphs, self.memory = parent.subgraphs, parent.memory
        self.path = ("__pregel_push", parent.path, number, True)
        place = f"{parent.id}{caller.path}/{node.name}#{number}"
        self._id = str(UUID(bytes=blake2b(place.encode(), digest_size=16).digest()))
        # With a LangGraph saver, the id has to be the one that LangGraph derives from the step of the first attempt.
        run = caller.run
        if run.journal and run.journal.name_question:
            self.calls.setdefault(ORIGIN, [run.checkpoint.id, run.checkpoint.step])
        if ORIGIN in self.calls and not caller.path:
            from ..foreign.layout import called_id

            checkpoint, step = self.calls[ORIGIN]
            self._id = called_id(checkpoint, step, parent.ns, node.name, self.path)

    @property
    def id(self) -> str:
        return self._id


def start_subtask(caller: Frame, node: Node, input: Any) -> Any:
    """Returns an asyncio future to a caller on the event loop, and a blocking one to any other."""
    run, parent = caller.run, caller.task
    if run.is_abandoned():
        raise Stopped
    if node.action and node.action.is_only_async and not run.is_async:
        raise RuntimeError(f"The task {node.name!r} is async. Run its graph or entrypoint with ainvoke or astream.")
    with _starting:
        parent.subtasks = parent.subtasks or Subtasks(run)
        subtask = Subtask(caller, node, input, parent.subtasks)
        caller.parts_started += 1
    caller.note_activity()
    if run.streams:
        run.streams.step_started([subtask])
    return subtask.siblings.start(_work(run, subtask))


class Subtasks:
    """The subtasks of one attempt at one task. Each caller has its own limit, so nested calls cannot deadlock."""

    def __init__(self, run: Run) -> None:
        limit = run.settings.config.get("max_concurrency")
        self.threads = ThreadPoolExecutor(limit or DEFAULT_THREADS, thread_name_prefix="task")
        self._loop = run.event_loop
        self._limit = asyncio.Semaphore(limit) if limit else nullcontext()
        self._futures: list[Future[Any] | asyncio.Future[Any]] = []

    def start(self, work: Procedure[Any]) -> Any:
        future: Future[Any] | asyncio.Future[Any]
        if self._loop is None:
            future = self.threads.submit(copy_context().run, drive, work)
        elif asyncio._get_running_loop() is self._loop:
            future = self._loop.create_task(self._run_within_limit(work))
        else:
            future = asyncio.run_coroutine_threadsafe(self._run_within_limit(work), self._loop)
        self._futures.append(future)
        return future

    async def _run_within_limit(self, work: Procedure[Any]) -> Any:
        async with self._limit:
            return await adrive(work)

    def finish(self, ending: BaseException | None) -> Procedure[None]:
        """Waits for the subtasks, or cancels them if their caller failed. An interrupt takes theirs along."""
        has_failed = ending is not None and not isinstance(ending, GraphInterrupt)
        yield sync_or_async(self._await_all if self._loop else self._wait_for_all, has_failed)
        if isinstance(ending, GraphInterrupt):
            errors = [ending, *(future.exception() for future in self._futures if not future.cancelled())]
            asked = {each.id: each for error in errors if isinstance(error, GraphInterrupt) for each in error.args[0]}
            ending.args = (tuple(asked.values()),)

    def _wait_for_all(self, cancel: bool) -> None:
        self.threads.shutdown(cancel_futures=cancel)

    async def _await_all(self, cancel: bool) -> None:
        futures = [asyncio.wrap_future(future) for future in self._futures]
        if cancel:
            for future in futures:
                future.cancel()
        try:
            await asyncio.gather(*futures, return_exceptions=True)
        finally:
            self.threads.shutdown(wait=False)


class SubtaskAction(Action):
    async def acall(self, input: Any, frame: Frame) -> Any:
        if not self.is_only_sync:
            return await super().acall(input, frame)
        # The event loop's own few threads could all be taken by tasks that wait for their subtasks.
        assert isinstance(frame.task, Subtask)
        threads = frame.task.siblings.threads
        return await asyncio.wrap_future(threads.submit(copy_context().run, self.call_on_thread, input, frame))


def _work(run: Run, subtask: Subtask) -> Procedure[Any]:
    frame = Frame(run, subtask)
    kept = yield from once(frame, subtask.id, _execute(run, subtask))
    for write in frame.pushed:
        subtask.caller.push(*write)
    if kept is MISSING:
        del subtask.calls[subtask.id]
    if subtask.writes:
        return subtask.writes[0][1]
    return decode(encode(kept)) if run.journal else kept


def _execute(run: Run, subtask: Subtask) -> Procedure[Any]:
    try:
        yield from run_with_policies(run, subtask)
        assert subtask.writes
        kept = yield from _keep(run, subtask, subtask.writes[0][1])
        subtask.finished = True
        return kept
    except Exception as error:
        subtask.raised = error
        raise
    finally:
        subtask.caller.note_activity()
        if run.streams and not isinstance(subtask.raised, GraphInterrupt):
            run.streams.task_ended(subtask)


def _keep(run: Run, subtask: Subtask, result: Any) -> Procedure[Any]:
    """Saves a result before the caller has it. Returns a copy to remember, since the caller may change its own."""
    journal, saver = run.journal, run.settings.saver
    if not (journal and saver):
        return result
    try:
        copied = decode(encode(result))
    except UnstorableValueError as error:
        if saver.describes:
            # The graph is only being watched, and never promised that it could be stored.
            return MISSING
        raise UnstorableValueError(
            f"The task {subtask.node.name!r} returned {error}, which cannot be stored. Return plain data from it."
        ) from None
    if run.settings.durability != "exit":
        # A row of its own, so that the earlier results are not written again with each new one.
        progress = Progress(calls={subtask.id: remembered(Frame(run, subtask), copied)})
        yield run.on_history(journal.note, run.id, {f"{subtask.owner.id}/{subtask.id}": progress}, {})
    return copied
