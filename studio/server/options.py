"""The parts of a request that several routes share."""

from typing import Annotated, Any

from pydantic import AfterValidator, PositiveInt

from engine.worker.protocol.settings import RunSettings
from studio.server.endpoints import Object, Options


def _without_private_keys(given: Object) -> Object:
    for key in (key for key in given if key.startswith("__")):
        raise ValueError(f"{key!r} is the engine's own. No key may start with two underscores")
    return given


Settings = Annotated[Object, AfterValidator(_without_private_keys)]


class Config(Options):
    configurable: Settings | None = None
    metadata: Object | None = None
    tags: list[str] | None = None
    recursion_limit: PositiveInt | None = None
    max_concurrency: PositiveInt | None = None
    run_name: str | None = None


class Configured(Options):
    config: Config | None = None
    context: Settings | None = None
    metadata: Object = {}

    def settings_over(self, before: RunSettings) -> RunSettings:
        """A setting may stand in the context or in `configurable`. Given in one, it is dropped from the other."""
        config = {name: value for name, value in self.config or () if value is not None}
        context, configurable = self.context, config.get("configurable", {})
        if context is None:
            context = {key: value for key, value in before.context.items() if key not in configurable}
        if self.config is None:
            config = dict(before.config)
            if "configurable" in config:
                given = self.context or ()
                config["configurable"] = {key: each for key, each in config["configurable"].items() if key not in given}
        return RunSettings(context, config)


class Checkpoint(Options):
    thread_id: str | None = None
    checkpoint_ns: str | None = None
    checkpoint_id: str | None = None
    checkpoint_map: dict[str, str] | None = None


class Placed(Options):
    checkpoint: Checkpoint | None = None
    checkpoint_id: str | None = None

    @property
    def place(self) -> Object:
        """The path names the thread, whatever the checkpoint says."""
        named = {"checkpoint_id": self.checkpoint_id} if self.checkpoint_id else {}
        return {name: value for name, value in self.checkpoint or () if value and name != "thread_id"} | named


class Send(Options):
    node: str
    input: Any = None


class Command(Options):
    resume: Any = None
    update: Any = None
    goto: str | Send | list[str | Send] | None = None
    graph: None = None
