"""The methods with which a graph describes itself. They import LangChain and pydantic only when called."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ..pregel.program import Program
    from .graph import DrawableGraph


class Described:
    program: Program
    name: str

    def get_graph(self, config: Any = None, *, xray: int | bool = False) -> DrawableGraph:
        """`xray` opens subgraphs: all of them, or down to the given depth."""
        from .reading import read_graph

        return read_graph(self, xray)

    async def aget_graph(self, config: Any = None, *, xray: int | bool = False) -> DrawableGraph:
        return self.get_graph(config, xray=xray)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        return {**self.get_graph()._repr_mimebundle_(), "text/plain": repr(self)}

    @property
    def InputType(self) -> Any:
        return self.program.input.schema

    @property
    def OutputType(self) -> Any:
        return self.program.output.schema

    @property
    def input_schema(self) -> type[BaseModel]:
        return self.get_input_schema()

    @property
    def output_schema(self) -> type[BaseModel]:
        return self.get_output_schema()

    def get_input_schema(self, config: Any = None) -> type[BaseModel]:
        from .schemas import input_model

        return input_model(f"{self.name}Input", self.program.input)

    def get_output_schema(self, config: Any = None) -> type[BaseModel]:
        from .schemas import output_model

        return output_model(f"{self.name}Output", self.program.output)

    def config_schema(self, *, include: Any = None) -> type[BaseModel]:
        from .schemas import config_model

        return config_model(f"{self.name}Config", self.program.context_schema, include or ())

    def get_input_jsonschema(self, config: Any = None) -> dict[str, Any]:
        from .schemas import view_json_schema

        return view_json_schema(f"{self.name}Input", self.program.input)

    def get_output_jsonschema(self, config: Any = None) -> dict[str, Any]:
        from .schemas import view_json_schema

        return view_json_schema(f"{self.name}Output", self.program.output)

    def get_context_jsonschema(self) -> dict[str, Any] | None:
        from .schemas import json_schema

        return None if self.program.context_schema is None else json_schema(self.program.context_schema)

    def get_config_jsonschema(self, *, include: Any = None) -> dict[str, Any]:
        from .schemas import json_schema

        return json_schema(self.config_schema(include=include))
