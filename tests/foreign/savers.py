"""Savers of LangGraph's kind, and two engines that take turns on one."""

import pickle
from contextlib import asynccontextmanager, contextmanager

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from tests.parity.sides import Side

THEIRS, OURS = Side("langgraph"), Side("engine")


class HomeMadeSaver(BaseCheckpointSaver):
    """As a user might write one: only the four methods, with no `task_path`, and pickle for a serializer."""

    def __init__(self):
        super().__init__()
        self.rows, self.writes = {}, {}

    def put(self, config, checkpoint, metadata, new_versions):
        scope, parent = _scope(config), config["configurable"].get("checkpoint_id")
        self.rows.setdefault(scope, {})[checkpoint["id"]] = pickle.dumps((checkpoint, metadata, parent))
        return _config(scope, checkpoint["id"])

    def put_writes(self, config, writes, task_id):
        kept = self.writes.setdefault(config["configurable"]["checkpoint_id"], {})
        for place, (channel, value) in enumerate(writes):
            is_mark = channel in ("__error__", "__interrupt__", "__resume__")
            kept[task_id, channel if is_mark else place] = pickle.dumps((task_id, channel, value))

    def get_tuple(self, config):
        rows = self.rows.get(scope := _scope(config), {})
        name = config["configurable"].get("checkpoint_id") or max(rows, default=None)
        if name not in rows:
            return None
        checkpoint, metadata, parent = pickle.loads(rows[name])
        writes = [pickle.loads(each) for each in self.writes.get(name, {}).values()]
        return CheckpointTuple(_config(scope, name), checkpoint, metadata, parent and _config(scope, parent), writes)

    def list(self, config, *, filter=None, before=None, limit=None):
        newest = before["configurable"]["checkpoint_id"] if before else "~"
        names = sorted((name for name in self.rows.get(_scope(config), ()) if name < newest), reverse=True)
        return (self.get_tuple(_config(_scope(config), name)) for name in names[:limit])


def _scope(config):
    return config["configurable"]["thread_id"], config["configurable"].get("checkpoint_ns", "")


def _config(scope, checkpoint):
    return {"configurable": {"thread_id": scope[0], "checkpoint_ns": scope[1], "checkpoint_id": checkpoint}}


@contextmanager
def real_saver(address):
    with (PostgresSaver if address.startswith("postgres") else SqliteSaver).from_conn_string(address) as saver:
        saver.setup()
        yield saver


@asynccontextmanager
async def real_async_saver(address):
    kind = AsyncPostgresSaver if address.startswith("postgres") else AsyncSqliteSaver
    async with kind.from_conn_string(address) as saver:
        await saver.setup()
        yield saver


def thread(name="t"):
    return {"configurable": {"thread_id": str(name)}}
