"""A step with several tasks, or with one that streams as it goes: each is saved and reported as it ends."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..errors import GraphDrained
from .drivers import FLUSH, Procedure, sync_or_async
from .execute import execute
from .job_pools import AsyncJobPool, ThreadJobPool
from .saving import save_progress, save_unfinished
from .task import Task

if TYPE_CHECKING:
    from .loop import Run


def run_in_parallel(run: Run, tasks: list[Task]) -> Procedure[None]:
    limit = run.settings.config.get("max_concurrency")
    if run.journal and len(tasks) > 1:
        run.journal.watch_for_edits(run.values)
    pool = (AsyncJobPool if run.is_async else ThreadJobPool)(tasks, partial(execute, run), limit)
    running = len(tasks)
    listening = run.streams and run.streams.listen(pool.wake)
    try:
        while running:
            ended: list[Task] = yield sync_or_async(pool.collect)
            running -= len(ended)
            # A subgraph that has drained is no reason to cut the others short: draining lets work under way finish.
            failed = any(task.raised and not isinstance(task.raised, GraphDrained) for task in ended)
            # The last to end are saved by the commit, or with the rest if the step stays unfinished.
            if running and not failed and run.journal and run.settings.durability != "exit":
                finished = [task for task in ended if task.finished]
                # An edit in place is in no task's writes. If the process dies, its task has to make it again.
                yield run.on_history(save_progress, run, [] if finished and run.journal.was_edited() else finished)
            if run.streams:
                for task in ended:
                    run.streams.task_ended(task)
                if running:
                    yield FLUSH
            if failed:
                break
    except BaseException:
        run.abandon()
        yield sync_or_async(pool.shut_down)
        if run.journal:
            yield run.on_history(save_unfinished, run, tasks)
        raise
    finally:
        if listening:
            listening.wake = None
    if running:
        run.abandon()
        yield sync_or_async(pool.shut_down)
