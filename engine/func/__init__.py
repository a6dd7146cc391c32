"""The functional API: a workflow is a plain function, whose tasks are remembered when it has to start again."""

from .entrypoints import entrypoint
from .tasks import task

__all__ = ["entrypoint", "task"]
