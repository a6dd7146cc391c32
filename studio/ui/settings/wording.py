"""What the window says about a run's settings."""

from engine.worker.run_settings import RunSettings, Withheld
from studio.ui.settings.choice import SettingsChoice
from studio.values.preview import preview

_DEFAULTS = "the defaults"


def title_of(settings: RunSettings) -> str:
    if settings.preset:
        return f"{settings.preset} v{settings.version}{', changed' if settings.is_changed else ''}"
    return _DEFAULTS if settings.has_values_of(RunSettings()) else "unsaved settings"


def summary_of(choice: SettingsChoice) -> str:
    """Nothing, where all is and was at the defaults."""
    recorded, coming = choice.recorded, title_of(choice.settings)
    if recorded and not choice.is_as_recorded:
        return f"Ran with {title_of(recorded)} · next: {coming}"
    return "" if coming == _DEFAULTS else f"{'Ran' if recorded else 'Runs'} with {coming}"


def differences(recorded: RunSettings, chosen: RunSettings) -> list[str]:
    before, after = _flat(recorded), _flat(chosen)
    return [
        f"{name}: {before.get(name, ('default',))[0]} → {after.get(name, ('default',))[0]}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]


def about_secret(secret: Withheld, choice: SettingsChoice) -> str:
    if choice.secrecy.in_env(secret.variable) is not None and not choice.was_typed(secret):
        return f"{secret.name} is taken from {secret.variable} in .env."
    if choice.was_typed(secret):
        return f"{secret.name} is used, but never saved. To keep it, put it in .env as {secret.variable}."
    return f"{secret.name} was not saved. Type it again, or put it in .env as {secret.variable}."


def _flat(settings: RunSettings) -> dict[str, tuple[str, object]]:
    config = dict(settings.config)
    free = config.pop("configurable", {})
    return {name: (preview(value, 28), value) for name, value in (settings.context | free | config).items()}
