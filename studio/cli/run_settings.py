"""The settings that `stepgraph run` gives a run."""

from dataclasses import replace
from typing import Any

from engine.worker.protocol.loading import Loaded
from engine.worker.protocol.settings import RunSettings
from studio.cli.terminal import warn
from studio.runner.overrides.presets import Presets
from studio.runner.runner import Runner


def settings_for(
    runner: Runner, thread: str, checkpoint: str | None, preset: str | None, context: dict[str, Any]
) -> RunSettings:
    """The preset's, or else those with which the thread ran there. The context's keys are laid over them."""
    if preset is None:
        settings = runner.catalogue.settings_at(thread, checkpoint) or RunSettings()
    else:
        settings = Presets(runner.catalogue.history).named(runner.graph or "", preset).settings
    given = _overlaid(settings, context, runner.loaded)
    settings = settings if given.has_values_of(settings) else replace(given, is_changed=bool(settings.preset))
    settings = runner.secret_filter.completed(settings, {})
    for secret in settings.withheld:
        if settings.value_at(secret.path) is None:
            way_out = f"Give it with --context, or put it in .env as {secret.variable}."
            warn(f"warning: {secret.name} is a secret, so it was not saved. {way_out}")
    return settings


def _overlaid(settings: RunSettings, keys: dict[str, Any], loaded: Loaded | None) -> RunSettings:
    """A key goes where the window's form has it: in the config if that has it already, or if only that is read."""
    declared = ((loaded and loaded.context_schema) or {}).get("properties", {})
    free = settings.config.get("configurable", {})
    of_config = {*free, *(key for key in (loaded.config_keys if loaded else ()) if key not in declared)}
    context = settings.context | {key: value for key, value in keys.items() if key not in of_config}
    free = free | {key: value for key, value in keys.items() if key in of_config}
    withheld = tuple(each for each in settings.withheld if each.field not in keys)
    config = settings.config | {"configurable": free} if free else settings.config
    return replace(settings, context=context, config=config, withheld=withheld)
