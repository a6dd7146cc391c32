"""A project being served: all that a front needs, with nothing of HTTP."""

from asyncio import to_thread
from typing import Any
from uuid import uuid4

from engine.checkpoint.history import open_history
from engine.errors import ThreadBusyError
from engine.worker.protocol.serving import Topic
from engine.worker.protocol.settings import RunSettings
from studio.errors import WrongCall
from studio.project.project import Project
from studio.runner.history.housekeeping import delete_thread
from studio.runner.history.ownership import catalogue_for_running
from studio.runner.serving.assistants import Assistants
from studio.runner.serving.dispatcher import Dispatcher
from studio.runner.serving.feed import Feed
from studio.runner.serving.queue import Cancel
from studio.runner.serving.refusals import Conflict, Missing
from studio.runner.serving.threads import ServedThread, ServedThreads, Wanted
from studio.runner.workers.requests import request_to_serve

_SECONDS_TO_STOP = 10


class Service:
    """Making one starts its worker, on the running event loop."""

    def __init__(self, project: Project, graph: str | None, max_runs: int) -> None:
        request = request_to_serve(project, [graph] if graph else project.graph_names() or [""])
        self.catalogue = catalogue_for_running(project)
        self.dispatcher = Dispatcher(project, self.catalogue, request, max_runs)
        self.workers, self.queue, self.database = (
            self.dispatcher.workers,
            self.dispatcher.queue,
            self.dispatcher.database,
        )
        self.threads = ServedThreads(self.catalogue.history)
        # What grows with the history is done by a second connection, so that other requests do not wait for it.
        self._slow_history = open_history(project.history)
        self.assistants = Assistants(self.catalogue.history, self.workers)

    def close(self) -> None:
        self.dispatcher.close()
        self.catalogue.close()

    async def find(self, id: str) -> ServedThread | None:
        return await self.database.read(self.threads.get, id)

    async def thread(self, id: str) -> ServedThread:
        if thread := await self.find(id):
            return thread
        raise Missing(f"There is no thread {id!r}. Create it first, or run with if_not_exists='create'.")

    async def search(self, wanted: Wanted) -> list[str]:
        return await to_thread(ServedThreads(self._slow_history).search, wanted)

    async def page(self, wanted: Wanted, offset: int, limit: int) -> list[ServedThread]:
        threads = ServedThreads(self._slow_history)
        return await to_thread(lambda: threads.get_all(threads.search(wanted, offset, limit)))

    async def add_metadata(self, thread: ServedThread, more: dict[str, Any]) -> None:
        await self.database.write(self.threads.add_metadata, thread, more)

    async def copy(self, thread: ServedThread) -> str:
        made, summary = str(uuid4()), await self.database.read(self.catalogue.thread, thread.id)
        await to_thread(ServedThreads(self._slow_history).copy, thread.id, made, summary.title if summary else "")
        return made

    async def read(self, thread: ServedThread, topic: Topic, **arguments: Any) -> str:
        # A revision says nothing of subgraphs.
        if arguments.get("subgraphs") or arguments.get("checkpoint", {}).get("checkpoint_ns"):
            return await self._query(thread, topic, **arguments)
        cache, question = self.workers.shared.cache, repr((thread.id, thread.graph, topic, arguments))
        if text := cache.get(question, thread.revision):
            return text
        text = await self._query(thread, topic, **arguments)
        # The worker may have read a later step, and a rollback would bring this revision back without it.
        if (now := await self.find(thread.id)) and now.revision == thread.revision:
            cache.put(question, thread.revision, text)
        return text

    async def outcome_of(self, feed: Feed) -> str:
        """What a run that has ended returns, as JSON."""
        if feed.error:
            return f'{{"__error__":{feed.error}}}'
        if feed.output is not None:
            return feed.output
        run = await self.database.read(self.queue.get, feed.run)
        if run is None or run.ended_at is None:
            return "{}"
        latest = await self.database.read(self.catalogue.history.find, run.thread, "")
        is_current = latest and latest.checkpoint.id == run.ended_at
        return await self.read(
            await self.thread(run.thread), "output", checkpoint={} if is_current else {"checkpoint_id": run.ended_at}
        )

    async def edit(self, thread: ServedThread, checkpoint: dict[str, Any], supersteps: list[list[Any]]) -> str:
        catalogue, write, (name, settings) = self.catalogue, self.database.write, await self._last_used_by(thread)
        graph = self.workers.require(name)
        if thread.status == "busy":
            raise ThreadBusyError(f"The thread {thread.id!r} has a run under way. Wait for it, or cancel it.")
        claim = await write(catalogue.claims.take, thread.id)
        try:
            kept, shape, version = (
                self.workers.secret_filter_for(name).redacted(settings),
                graph.shape,
                graph.code_version,
            )
            record = await write(
                catalogue.begin_run, thread.id, name, "No input", shape, version, has_input=False, settings=kept
            )
            try:
                return await self._query(thread, "edit", checkpoint=checkpoint, supersteps=supersteps, claim=claim)
            finally:
                latest = await self.database.read(catalogue.history.find, thread.id, "")
                if checkpoint.get("checkpoint_ns") or (latest and latest.checkpoint.id > record):
                    await write(catalogue.end_run, thread.id, record, "edited", None)
                else:
                    await write(catalogue.drop_run, thread.id, record)
        finally:
            await write(catalogue.claims.release, thread.id)

    async def cancel(self, ids: list[str], action: Cancel, *, waits: bool) -> None:
        feeds = [await self.dispatcher.follow(id) for id in ids if waits]
        await self.dispatcher.cancel(ids, action)
        for feed in feeds:
            while not feed.has_ended:
                if not await feed.has_news_within(_SECONDS_TO_STOP):
                    raise Conflict(f"The run {feed.run} has been told to stop, but has not yet. Try again shortly.")

    async def delete(self, thread: str) -> None:
        await self.cancel(list(await self.database.read(self.queue.unfinished, thread)), "interrupt", waits=True)
        # Shrinking the file would wait for the worker's writes, and hold every client up.
        await to_thread(delete_thread, self._slow_history, thread, shrinks=False)

    async def _query(self, thread: ServedThread, topic: Topic, **arguments: Any) -> str:
        graph, settings = await self._last_used_by(thread)
        return await self.workers.query(topic, settings, graph=graph, thread=thread.id, **arguments)

    async def _last_used_by(self, thread: ServedThread) -> tuple[str, RunSettings]:
        if thread.graph is None:
            raise WrongCall(f"The thread {thread.id!r} has no graph yet. Run it first, or create it with a graph_id.")
        settings = await self.database.read(self.catalogue.settings_at, thread.id) or RunSettings()
        return thread.graph, self.workers.secret_filter_for(thread.graph).restored(settings)
