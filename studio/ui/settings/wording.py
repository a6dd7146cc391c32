"""What the window says about a run's settings."""

from typing import Any

from engine.worker.protocol.settings import RunSettings, Withheld
from studio.ui.settings.choice import SettingsChoice
from studio.values.preview import preview


def summary_of(choice: SettingsChoice) -> str:
    """Nothing, where all is and was at the defaults."""
    recorded, coming = choice.recorded, choice.settings.title
    if recorded and not choice.is_as_recorded:
        return f"Ran with {recorded.title} · next: {coming}"
    return "" if coming == RunSettings().title else f"{'Ran' if recorded else 'Runs'} with {coming}"


def remarks_on(choice: SettingsChoice) -> dict[str, str]:
    """By field: where its secret comes from, or else what the selected step had in its place."""
    settings, recorded, remarks = choice.settings, choice.recorded, {}
    if recorded:
        before, after = _flat(recorded), _flat(settings)
        for name in before | after:
            if before.get(name) != after.get(name):
                remarks[name] = f"The step ran with {preview(before[name], 40) if name in before else 'the default'}."
    secrets: dict[str, list[str]] = {}
    for secret in choice.secret_filter.places(settings):
        secrets.setdefault(secret.field, []).append(_about(secret, choice))
    return remarks | {name: "\n".join(lines) for name, lines in secrets.items()}


def _about(secret: Withheld, choice: SettingsChoice) -> str:
    part = "" if secret.name == secret.field else f"{secret.name}: "
    if choice.was_typed(secret):
        return f"{part}Used, but never saved. To keep it, put it in .env as {secret.variable}."
    if choice.secret_filter.in_env(secret.variable) is not None:
        return f"{part}Taken from {secret.variable} in .env."
    return f"{part}A secret is never saved. Type it here, or put it in .env as {secret.variable}."


def _flat(settings: RunSettings) -> dict[str, Any]:
    config = dict(settings.config)
    free: dict[str, Any] = config.pop("configurable", {})
    return settings.context | free | config
