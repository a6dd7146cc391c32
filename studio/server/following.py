"""Responses that last as long as a run: its events as they come, or its outcome."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection

from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from engine.errors import HistoryError
from studio.errors import StepgraphError
from studio.runner.serving.feed import Feed
from studio.runner.serving.service import Service

# Clients and proxies give up on a connection that is silent for long.
_SECONDS_OF_SILENCE = 5


class Following(StreamingResponse):
    """Its headers go at once, so the client knows the run's id, and where to come back to if it is cut off."""

    def __init__(
        self, body: AsyncIterator[str], kind: str, headers: dict[str, str], on_leaving: Callable[[], Awaitable[None]]
    ):
        super().__init__(
            body, headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no", **headers}, media_type=kind
        )
        self._on_leaving = on_leaving

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self.stream_response(send))
        leaving = asyncio.create_task(self.listen_for_disconnect(receive))
        try:
            await asyncio.wait([sending, leaving], return_when=asyncio.FIRST_COMPLETED)
            if sending.done():
                sending.result()
            else:
                await self._on_leaving()
        finally:
            sending.cancel()
            leaving.cancel()


async def outcome(service: Service, feed: Feed) -> AsyncIterator[str]:
    while not feed.has_ended:
        if not await feed.has_news_within(_SECONDS_OF_SILENCE):
            yield "\n"
    yield await _outcome_or_error(service, feed)


async def events(service: Service, feed: Feed, after: int = 0, modes: Collection[str] = ()) -> AsyncIterator[str]:
    """With `modes`, only those of the run's own."""
    shown = {"metadata", *(mode.removesuffix("-tuple") for mode in modes)}
    reader = object()
    feed.readers[reader] = after
    try:
        while not (has_missed := 0 < feed.readers[reader] < feed.last_dropped):
            if news := feed.read(reader):
                for each in news:
                    if not modes or each.name.replace("/", "|").partition("|")[0] in shown:
                        yield f"id: {each.number}\n{_event(each.name, each.data)}"
            elif feed.has_ended:
                break
            elif not await feed.has_news_within(_SECONDS_OF_SILENCE):
                yield ": still running\n\n"
    finally:
        del feed.readers[reader]
    if has_missed:
        message = "This client fell too far behind, and has missed events. Join the run for its outcome."
        yield _event("error", json.dumps({"error": "StreamOverrun", "message": message}))
    elif feed.error:
        yield _event("error", feed.error)
    elif not feed.last and (not modes or "values" in shown):
        # Its events were not kept, but where it ended is known.
        yield _event("values", await _outcome_or_error(service, feed))


def _event(name: str, data: str) -> str:
    return f"event: {' '.join(name.splitlines())}\ndata: {data}\n\n"


async def _outcome_or_error(service: Service, feed: Feed) -> str:
    try:
        return await service.outcome_of(feed)
    except (StepgraphError, HistoryError) as error:
        return json.dumps({"__error__": {"error": type(error).__name__, "message": str(error)}})
