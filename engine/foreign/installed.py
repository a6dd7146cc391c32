"""LangGraph's own savers, for a database that is in their format. The import hook serves ours in their place."""

from __future__ import annotations

import sqlite3
from typing import Any
from weakref import finalize

from ..checkpoint.serde.jsonplus import JsonPlusSerializer, is_stock
from ..compat.hook import installed_module
from ..errors import HistoryError


def langgraphs_saver(connection: Any, serde: Any) -> Any:
    is_custom = serde is not None and not is_stock(serde)
    serde = None if type(serde) is JsonPlusSerializer else serde
    kind = "sqlite" if isinstance(connection, sqlite3.Connection) else "postgres"
    try:
        module = installed_module(f"langgraph.checkpoint.{kind}")
    except ModuleNotFoundError as error:
        reason = "A saver with a custom serde keeps" if is_custom else "This database holds"
        raise HistoryError(
            f"{reason} threads in LangGraph's own format, which takes LangGraph's saver. "
            f"Install langgraph-checkpoint-{kind}, or use another database."
        ) from error
    if kind == "sqlite":
        return module.SqliteSaver(connection, serde=serde)
    if type(connection).__module__.startswith("psycopg"):
        saver = module.PostgresSaver(connection, serde=serde)
    else:
        # It takes only psycopg's own pools.
        saver = module.PostgresSaver(connection.open(), serde=serde)
        finalize(saver, saver.conn.close)
    if is_custom:
        saver.setup()
    return saver
