"""One call, from its request to its response, and the four forms of method that can make one."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import aclosing, asynccontextmanager, closing, contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, TypeAlias

from ...checkpoint.call_records import Request, Response
from .storing import failure_of, revived
from .switch import Decision, Live, Reuse, current_switch

Method: TypeAlias = Callable[..., Any]
Wrapper: TypeAlias = Callable[[Method], Method]

_inside: ContextVar[Exchange | None] = ContextVar("inside", default=None)
_END = object()


class Exchange:
    """Each kind of call says how its request is described, and how its result is stored and made again."""

    def __init__(self, subject: Any, method: Method, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.subject, self.method, self.args, self.kwargs = subject, method, args, kwargs
        self._chunks: list[Any] = []

    def request(self) -> Request:
        raise NotImplementedError

    def response_of(self, result: Any) -> Response:
        raise NotImplementedError

    def result_of(self, response: Response) -> Any:
        raise NotImplementedError

    def streamed_response(self, chunks: list[Any]) -> Response:
        raise NotImplementedError

    def chunks_of(self, response: Response) -> Iterator[Any]:
        raise NotImplementedError

    def copy_of(self, chunk: Any) -> Any:
        """LangChain goes on to change a chunk that it is given."""
        return chunk

    def tokens_of(self, response: Response, *, is_stream: bool) -> Iterator[Any]:
        """The chunks that a provider would itself report to callbacks."""
        return iter(())

    def holds(self, inner: Exchange) -> bool:
        """Whether a call that is made during this one is only a part of it, like one to `super()`."""
        return True

    def decide(self) -> Decision | Future[Decision] | None:
        outer, switch = _inside.get(), current_switch()
        return switch(self.request()) if switch and not (outer and outer.holds(self)) else None

    def call(self) -> Any:
        return self.method(self.subject, *self.args, **self.kwargs)

    def report(self, chunk: Any) -> Any:
        return self.kwargs["run_manager"].on_llm_new_token(chunk.text, chunk=chunk)

    def raise_as_recorded(self, response: Response) -> None:
        if response.ending != "replied":
            raise revived(response.raised)

    @contextmanager
    def entered(self) -> Iterator[None]:
        token = _inside.set(self)
        try:
            yield
        finally:
            _inside.reset(token)

    @contextmanager
    def recording(self, live: Live, *, is_stream: bool) -> Iterator[Callable[[Any], Any]]:
        """Gives a function through which to pass the result, or each chunk."""

        def note(value: Any) -> Any:
            self._chunks.append(self.copy_of(value) if is_stream else value)
            return value

        try:
            yield note
        except BaseException as error:
            if live.keep:
                so_far = self.streamed_response(self._chunks) if is_stream and self._chunks else Response()
                live.keep(failure_of(error, so_far, self.subject))
            raise
        if live.keep:
            live.keep(self.streamed_response(self._chunks) if is_stream else self.response_of(self._chunks[0]))

    @asynccontextmanager
    async def arecording(self, live: Live, *, is_stream: bool) -> AsyncIterator[Callable[[Any], Any]]:
        responses: list[Response] = []
        try:
            with self.recording(Live(responses.append) if live.offload else live, is_stream=is_stream) as note:
                yield note
        finally:
            if live.offload and responses:
                await live.offload(live.keep, *responses)


def is_within_a_call() -> bool:
    return _inside.get() is not None


def _decided(exchange: Exchange) -> Decision | None:
    decision = exchange.decide()
    return decision.result() if isinstance(decision, Future) else decision


async def _adecided(exchange: Exchange) -> Decision | None:
    decision = exchange.decide()
    return await asyncio.wrap_future(decision) if isinstance(decision, Future) else decision


def returning(kind: type[Exchange], method: Method) -> Method:
    @wraps(method)
    def call(subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        exchange = kind(subject, method, args, kwargs)
        match _decided(exchange):
            case Reuse(response):
                for chunk in exchange.tokens_of(response, is_stream=False):
                    exchange.report(chunk)
                exchange.raise_as_recorded(response)
                return exchange.result_of(response)
            case Live() as live:
                with exchange.recording(live, is_stream=False) as note, exchange.entered(), live.around:
                    return note(exchange.call())
        return exchange.call()

    return call


def awaited(kind: type[Exchange], method: Method) -> Method:
    @wraps(method)
    async def call(subject: Any, /, *args: Any, **kwargs: Any) -> Any:
        exchange = kind(subject, method, args, kwargs)
        match await _adecided(exchange):
            case Reuse(response):
                for chunk in exchange.tokens_of(response, is_stream=False):
                    await exchange.report(chunk)
                exchange.raise_as_recorded(response)
                return exchange.result_of(response)
            case Live() as live:
                async with exchange.arecording(live, is_stream=False) as note:
                    with exchange.entered(), live.around:
                        return note(await exchange.call())
        return await exchange.call()

    return call


def streamed(kind: type[Exchange], method: Method) -> Method:
    @wraps(method)
    def call(subject: Any, /, *args: Any, **kwargs: Any) -> Iterator[Any]:
        exchange = kind(subject, method, args, kwargs)
        match _decided(exchange):
            case Reuse(response):
                tokens = exchange.tokens_of(response, is_stream=True)
                for chunk in exchange.chunks_of(response):
                    if token := next(tokens, None):
                        exchange.report(token)
                    yield chunk
                exchange.raise_as_recorded(response)
            case Live() as live:
                with exchange.recording(live, is_stream=True) as note, closing(_chunks(exchange)) as chunks:
                    while True:
                        # Only while the provider runs: what the reader calls between two chunks is a call of its own.
                        with exchange.entered():
                            chunk = next(chunks, _END)
                        if chunk is _END:
                            break
                        yield note(chunk)
            case None:
                yield from exchange.call()

    return call


def async_streamed(kind: type[Exchange], method: Method) -> Method:
    @wraps(method)
    async def call(subject: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        exchange = kind(subject, method, args, kwargs)
        match await _adecided(exchange):
            case Reuse(response):
                tokens = exchange.tokens_of(response, is_stream=True)
                for chunk in exchange.chunks_of(response):
                    if token := next(tokens, None):
                        await exchange.report(token)
                    yield chunk
                exchange.raise_as_recorded(response)
            case Live() as live:
                async with (
                    exchange.arecording(live, is_stream=True) as note,
                    aclosing(_async_chunks(exchange)) as chunks,
                ):
                    while True:
                        with exchange.entered():
                            chunk = await anext(chunks, _END)
                        if chunk is _END:
                            break
                        yield note(chunk)
            case None:
                async for chunk in exchange.call():
                    yield chunk

    return call


def _chunks(exchange: Exchange) -> Generator[Any, None, None]:
    yield from exchange.call()


async def _async_chunks(exchange: Exchange) -> AsyncGenerator[Any, None]:
    async for chunk in exchange.call():
        yield chunk


def model_wrappers(kind: type[Exchange]) -> dict[str, Wrapper]:
    forms = {"_generate": returning, "_agenerate": awaited, "_stream": streamed, "_astream": async_streamed}
    return {name: partial(form, kind) for name, form in forms.items()}
