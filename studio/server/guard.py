"""Turns away any request that has no key, or that a web page sent without having been allowed to."""

from collections.abc import Collection
from hashlib import sha256
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_READABLE_HEADERS = ("Content-Location", "Location", "X-Pagination-Next")


class Guard:
    def __init__(self, app: ASGIApp, key: str, origins: Collection[str]) -> None:
        self._app, self._digest, self._origins = app, sha256(key.encode()).digest(), origins
        # A browser asks for leave without the key, so that is answered before the key is checked.
        self._for_browsers = CORSMiddleware(
            self._check_key, list(origins), allow_methods=["*"], allow_headers=["*"], expose_headers=_READABLE_HEADERS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = Headers(scope=scope).get("origin")
        if origin is None:
            await self._check_key(scope, receive, send)
        elif origin in self._origins:
            await self._for_browsers(scope, receive, send)
        else:
            detail = "Pages of this web origin may not call this server. Start it with --allow-origin to let them."
            await JSONResponse({"detail": detail}, 403)(scope, receive, send)

    async def _check_key(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        # Digests have one length, so the time taken tells nothing of the key's.
        if compare_digest(sha256(given.encode("latin-1")).digest(), self._digest):
            await self._app(scope, receive, send)
        else:
            detail = "The key is missing or wrong. Send the server's STEPGRAPH_API_KEY in the x-api-key header."
            await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
