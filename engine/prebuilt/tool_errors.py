"""Which failures of a tool are told to the model, and in what words.

The wording is LangGraph's on purpose: it is part of the prompt, so other words could change what a model does next.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from types import UnionType
from typing import Any, TypeAlias, Union, get_args, get_origin, get_type_hints

from langchain_core.tools import ToolException
from pydantic import ValidationError

from ..errors import GraphBubbleUp, is_invalid_resume
from ..pregel.action import function_of, parameters_of

INVALID_TOOL_NAME_ERROR_TEMPLATE = "Error: {requested_tool} is not a valid tool, try one of [{available_tools}]."
TOOL_CALL_ERROR_TEMPLATE = "Error: {error}\n Please fix your mistakes."
TOOL_INVOCATION_ERROR_TEMPLATE = (
    "Error invoking tool '{tool_name}' with kwargs {tool_kwargs} with error:\n"
    " {error}\n Please fix the error and try again."
)

ErrorHandling: TypeAlias = bool | str | Callable[..., str] | type[Exception] | tuple[type[Exception], ...]


class ToolInvocationError(ToolException):
    """The model's arguments do not fit the tool's schema."""

    def __init__(
        self,
        tool_name: str,
        source: ValidationError,
        tool_kwargs: dict[str, Any],
        filtered_errors: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        self.tool_name, self.source, self.tool_kwargs = tool_name, source, tool_kwargs
        self.filtered_errors = filtered_errors
        faults = str(source) if filtered_errors is None else "\n".join(map(_describe, filtered_errors))
        self.message = TOOL_INVOCATION_ERROR_TEMPLATE.format(tool_name=tool_name, tool_kwargs=tool_kwargs, error=faults)
        super().__init__(self.message)


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {fault['msg']}" if place else str(fault["msg"])


def report_bad_arguments(error: ToolInvocationError) -> str:
    """The default: the model hears of its own mistakes, and any other failure stops the run."""
    return error.message


def explain(error: Exception, handling: ErrorHandling) -> str | None:
    """What to tell the model, or None if the error is to be raised."""
    if not handling or isinstance(error, GraphBubbleUp) or is_invalid_resume(error):
        return None
    if isinstance(handling, str):
        return handling
    kinds: Any = Exception if handling is True else handling
    if isinstance(kinds, tuple) or (isinstance(kinds, type) and issubclass(kinds, Exception)):
        return TOOL_CALL_ERROR_TEMPLATE.format(error=repr(error)) if isinstance(error, kinds) else None
    # Any other class, such as `str`, is a function of the error.
    handler: Callable[..., str] = kinds
    return handler(error) if isinstance(error, _errors_taken_by(handler)) else None


def _errors_taken_by(handler: Callable[..., str]) -> tuple[type[BaseException], ...]:
    parameters = parameters_of(handler)
    if not parameters or parameters[0].annotation is parameters[0].empty:
        return (Exception,)
    hint = get_type_hints(function_of(handler))[parameters[0].name]
    kinds = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in kinds):
        raise ValueError(f"The handle_tool_errors function takes {hint}. Hint it with an exception type, or a union.")
    return kinds
