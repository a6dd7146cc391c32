"""Names with a fixed meaning in graphs, streams and tags."""

from typing import Any, Final

START: Final = "__start__"
END: Final = "__end__"
INTERRUPT: Final = "__interrupt__"
ERROR: Final = "__error__"
ROOT: Final = "__root__"
"""The only key of a state whose schema has no fields, such as `dict`."""
PREVIOUS: Final = "__previous__"
"""The key in which an entrypoint saves a value for its next run."""
RETURN: Final = "__return__"
"""The key to which a `@task` function's result is written. No state has it."""
CONF: Final = "configurable"
SERVER_INFO: Final = "__server_info"
"""In `configurable`, for a run that a server carries."""
TASKS: Final = "__pregel_tasks"
CONFIG_KEY_CHECKPOINTER: Final = "__pregel_checkpointer"
TAG_NOSTREAM: Final = "nostream"
TAG_HIDDEN: Final = "langsmith:hidden"

MISSING: Final[Any] = object()
"""No value at all, where `None` would be one."""


def __getattr__(name: str) -> Any:
    # Older programs import these from here. Imported late because `types` needs this module.
    if name in ("Send", "Interrupt"):
        from . import types

        return getattr(types, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
