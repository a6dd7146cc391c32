"""From a request to a function's arguments, and from its result or error to a response."""

from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from inspect import iscoroutinefunction
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json, to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from engine.errors import HistoryError, ThreadBusyError, did_you_mean
from studio.errors import StepgraphError, WrongCall
from studio.json_text import is_deeper_than
from studio.runner.serving.refusals import Conflict, Missing, Unavailable

LARGEST_BODY = 25_000_000
DEEPEST_BODY = 64

_STATUSES = {
    Missing: 404,
    Conflict: 409,
    ThreadBusyError: 409,
    WrongCall: 422,
    Unavailable: 503,
    HistoryError: 503,
    StepgraphError: 500,
}

Item = TypeVar("Item")
Handler = TypeVar("Handler", bound=Callable[..., Any])
Several = Annotated[list[Item], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]
Name = Annotated[str, Field(pattern=r"^[^/\x00-\x1f]{1,200}$")]
Limit = Annotated[int, Field(ge=1, le=1000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Object = dict[str, Any]


class Options(BaseModel):
    """What a route takes, in its query and its body together. Any other option is refused, never passed over."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Json(str):
    """A result that is JSON text already."""

    @classmethod
    def of(cls, value: Any) -> "Json":
        return value if isinstance(value, Json) else cls(to_json(value, inf_nan_mode="null").decode())


class Routes(list[Route]):
    def at(self, method: str, *paths: str) -> Callable[[Handler], Handler]:
        """The handler takes the service, its `options` if it has any, and the parts of the path.

        One that is not async may write to the database, and is run on the database's writing thread.
        """

        def add(handler: Handler) -> Handler:
            self.extend(Route(path, _endpoint(handler), methods=[method]) for path in paths)
            return handler

        return add


def _endpoint(handler: Callable[..., Any]) -> Callable[[Request], Awaitable[Response]]:
    model, is_async = handler.__annotations__.get("options"), iscoroutinefunction(handler)

    async def respond(request: Request) -> Response:
        try:
            options = _validated(model or Options, await _fields_of(request))
            service = request.app.state.service
            arguments = (service, options) if model else (service,)
            work = partial(handler, *arguments, **request.path_params)
            result = await (work() if is_async else service.database.write(work))
        except ClientDisconnect:
            return Response(status_code=400)
        except (StepgraphError, HistoryError) as error:
            status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
            return reply({"detail": str(error)}, status)
        if result is None:
            return Response(status_code=204)
        return result if isinstance(result, Response) else reply(result)

    return respond


def reply(result: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(Json.of(result), status, headers, "application/json")


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def selected(record: Object, names: Iterable[str]) -> Object:
    for name in set(names) - record.keys():
        raise WrongCall(f"There is no field {name!r} to select. {did_you_mean(name, record)}")
    return {name: record[name] for name in names} or record


async def _fields_of(request: Request) -> Object:
    query = request.query_params
    fields: Object = {name: each if len(each := query.getlist(name)) > 1 else each[0] or None for name in query}
    if request.method == "GET" and request.url.path.endswith("/stream"):
        fields["last_event_id"] = request.headers.get("last-event-id")
    body = await _body_of(request)
    fields |= body if isinstance(body, dict) else {"batch": body}
    # Clients send null for what they were not given.
    return {name: value for name, value in fields.items() if value is not None}


async def _body_of(request: Request) -> Any:
    too_large = HTTPException(413, f"The body is too large. It may have at most {LARGEST_BODY:,} bytes.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    text = bytearray()
    async for chunk in request.stream():
        text += chunk
        if len(text) > LARGEST_BODY:
            raise too_large
    too_deep = WrongCall(f"The body is nested too deeply. It may have at most {DEEPEST_BODY} levels.")
    try:
        body = from_json(text.removeprefix(b"\xef\xbb\xbf") or b"null", allow_inf_nan=False)
    except ValueError as error:
        raise too_deep if "recursion" in str(error) else HTTPException(400, f"The body is not JSON: {error}.") from None
    if is_deeper_than(DEEPEST_BODY, body):
        raise too_deep
    return body


def _validated(model: type[Options], fields: Object) -> Options:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise WrongCall(f"This server does not support {place!r} here. Leave it out.") from None
        raise WrongCall(f"{place or 'The request'}: {fault['msg'].removeprefix('Value error, ')}.") from None
