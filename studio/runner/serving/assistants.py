"""The API's assistants. They are the window's presets, and one more for each graph, which is stored once changed."""

import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid5

from engine.checkpoint.history import History
from engine.secret_names import SECRET_NAME, secrets_among
from engine.worker.protocol.settings import RunSettings
from studio.errors import WrongCall
from studio.runner.overrides.presets import Preset, Presets
from studio.runner.overrides.secret_filter import SecretFilter
from studio.runner.serving.refusals import Missing
from studio.runner.serving.worker_pool import WorkerPool

# With this, a graph's own assistant has the id that it has on LangGraph's server, which clients may have saved.
_NAMESPACE = UUID("6ba7b821-9dad-11d1-80b4-00c04fd430c8")
_CONF = "configurable"


class Assistants:
    def __init__(self, history: History, workers: WorkerPool) -> None:
        self.presets, self._workers, self._started = Presets(history), workers, time.time()
        public = (
            each for each in workers.variables.items() if not (SECRET_NAME.search(each[0]) or secrets_among([each]))
        )
        self._public = SecretFilter(dict(public))

    def all(self) -> list[Preset]:
        return list((self._built_in() | {each.id: each for each in self.presets.of()}).values())

    def find(self, id: str) -> Preset | None:
        """A graph's name stands for its own assistant."""
        id = _id_of(id) if id in self._workers.graphs else id
        return self.presets.get(id) or self._built_in().get(id)

    def get(self, id: str) -> Preset:
        if assistant := self.find(id):
            return assistant
        raise Missing(f"There is no assistant or graph {id!r}. The graphs are {', '.join(self._workers.graphs)}.")

    def create(self, graph: str, name: str, settings: RunSettings, **more: Any) -> Preset:
        return self.presets.create(graph, name, settings, self._checked_filter(graph, settings), **more)

    def save(self, before: Preset, graph: str, settings: RunSettings, metadata: dict[str, Any]) -> None:
        secret_filter = self._checked_filter(graph, settings)
        self.presets.save(self.stored(before).id, settings, secret_filter, metadata=metadata)

    def stored(self, each: Preset) -> Preset:
        found = self.presets.get(each.id)
        return found or self.create(each.graph, each.name, each.settings, metadata=each.metadata, id=each.id)

    def shown(self, settings: RunSettings) -> RunSettings:
        """With what was withheld only for being in `.env`, such as a model's name."""
        return self._public.restored(settings)

    def settings_for(self, assistant: Preset, given: RunSettings) -> RunSettings:
        """A run's own settings, over those of its assistant."""
        saved = self._workers.secret_filter_for(assistant.graph).restored(assistant.settings)
        fields = (self._workers.require(assistant.graph).context_schema or {}).get("properties", ())
        config = saved.config | given.config
        inherited = {key: value for key, value in saved.config.get(_CONF, {}).items() if key not in given.context}
        config[_CONF] = inherited | given.config.get(_CONF, {})
        config["metadata"] = assistant.metadata | saved.config.get("metadata", {}) | given.config.get("metadata", {})
        context = _context_in(saved, fields) | _context_in(given, fields)
        is_changed = context != saved.context or config[_CONF] != saved.config.get(_CONF, {})
        return replace(saved, context=context, config=config, is_changed=is_changed and bool(saved.preset))

    def _checked_filter(self, graph: str, settings: RunSettings) -> SecretFilter:
        """A secret is never stored, so one that `.env` cannot give back would silently be missing from each run."""
        secret_filter = self._workers.secret_filter_for(graph)
        kept = secret_filter.redacted(replace(settings, withheld=()))
        if secret_filter.restored(kept) != replace(settings, withheld=kept.withheld):
            names = ", ".join(str(each.path[-1]) for each in kept.withheld)
            raise WrongCall(f"An assistant stores no secret ({names}). Put it in the .env, or send it with each run.")
        return secret_filter

    def _built_in(self) -> dict[str, Preset]:
        now, metadata = self._started, {"created_by": "system"}
        made = (
            Preset(_id_of(each), each, each, None, now, now, 1, RunSettings(), metadata, now)
            for each in self._workers.graphs
        )
        return {each.id: each for each in made}


def _id_of(graph: str) -> str:
    return str(uuid5(_NAMESPACE, graph))


def _context_in(settings: RunSettings, fields: Collection[str]) -> dict[str, Any]:
    """Clients written before `context` existed send the same values in `configurable`."""
    return {key: value for key, value in settings.config.get(_CONF, {}).items() if key in fields} | settings.context
