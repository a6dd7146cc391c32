"""The settings that `stepgraph run` gives a run."""

import sys
from dataclasses import replace
from typing import Any

from engine.worker.run_settings import RunSettings
from studio.runner.presets import Presets
from studio.runner.runner import Runner


def settings_for(
    runner: Runner, thread: str, checkpoint: str | None, preset: str | None, context: dict[str, Any]
) -> RunSettings:
    """The preset's, or else those with which the thread ran there. The context's keys are laid over them."""
    if preset is None:
        settings = runner.catalogue.settings_at(thread, checkpoint) or RunSettings()
    else:
        settings = Presets(runner.catalogue.history).named(runner.graph or "", preset).settings
    if (wanted := settings.context | context) != settings.context:
        free = {key: value for key, value in settings.config.get("configurable", {}).items() if key not in context}
        config = settings.config | {"configurable": free} if "configurable" in settings.config else settings.config
        settings = replace(settings, context=wanted, config=config, is_changed=bool(settings.preset))
    settings = runner.secrecy.restored(settings)
    for secret in settings.withheld:
        if settings.value_at(secret.path) is None and secret.name not in context:
            way_out = f"Give it with --context, or put it in .env as {secret.variable}."
            print(f"warning: {secret.name} is a secret, so it was not saved. {way_out}", file=sys.stderr)
    return settings
