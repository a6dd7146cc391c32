"""LangGraph's own savers, for a database that is in their format. The import hook serves ours in their place."""

from __future__ import annotations

import sqlite3
from typing import Any
from weakref import finalize

from ..checkpoint.base import FORMAT_VARIABLE
from ..checkpoint.serde.jsonplus import JsonPlusSerializer, is_stock
from ..compat.hook import installed_module
from ..database import tables_in
from ..errors import HistoryError


def langgraphs_saver(connection: Any, serde: Any) -> Any:
    is_custom = serde is not None and not is_stock(serde)
    serde = None if type(serde) is JsonPlusSerializer else serde
    kind = "sqlite" if isinstance(connection, sqlite3.Connection) else "postgres"
    tables = tables_in(connection)
    is_begun = "checkpoints" in tables
    reason = "a custom serde" if is_custom else "this database" if is_begun else FORMAT_VARIABLE
    if "stepgraph_checkpoints" in tables:
        raise HistoryError(
            f"This database holds threads in Stepgraph's format, and {reason} needs LangGraph's. Use another database."
        )
    try:
        module = installed_module(f"langgraph.checkpoint.{kind}")
    except ModuleNotFoundError as error:
        raise HistoryError(
            f"With {reason}, threads are kept in LangGraph's own format, which takes LangGraph's saver. "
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
    if not is_begun:
        saver.setup()
    return saver
