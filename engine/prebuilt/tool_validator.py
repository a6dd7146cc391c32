"""`ValidationNode`: checks a model's tool calls against their schemas, and runs nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool, create_schema_from_function
from pydantic import ValidationError

from .conditions import messages_in


class ValidationNode(Runnable[Any, Any]):
    """Answers each call with its arguments as JSON, or with what is wrong with them."""

    def __init__(
        self,
        schemas: Sequence[Any],
        *,
        format_error: Callable[[BaseException, ToolCall, Any], str] | None = None,
        name: str = "validation",
        tags: list[str] | None = None,
    ) -> None:
        self.name, self.tags = name, tags
        self._format_error = format_error or _ask_for_a_fix
        self.schemas_by_name = dict(map(_named_schema, schemas))

    def invoke(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        last = messages_in(input, "messages")[-1]
        if not isinstance(last, AIMessage):
            raise ValueError(f"The last message is not an AIMessage, so {self.name!r} has no tool calls to check.")
        answers = [self._answer(call) for call in last.tool_calls]
        return answers if isinstance(input, list) else {"messages": answers}

    def _answer(self, call: ToolCall) -> ToolMessage:
        schema = self.schemas_by_name[call["name"]]
        try:
            text, marks = schema.model_validate(call["args"]).model_dump_json(), {}
        except ValidationError as error:
            text, marks = self._format_error(error, call, schema), {"is_error": True}
        return ToolMessage(text, name=call["name"], tool_call_id=call["id"], additional_kwargs=marks)


def _named_schema(source: Any) -> tuple[str, Any]:
    if isinstance(source, BaseTool):
        return source.name, source.get_input_schema()
    return source.__name__, source if isinstance(source, type) else create_schema_from_function("Validation", source)


def _ask_for_a_fix(error: BaseException, call: ToolCall, schema: Any) -> str:
    return f"{error!r}\n\nRespond after fixing all validation errors."
