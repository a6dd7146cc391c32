import threading
from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

import pytest
from pydantic import ValidationError

from engine.func import entrypoint
from engine.graph import START, StateGraph


class Part(TypedDict):
    size: int
    parts: NotRequired[list["Part"]]


class Order(TypedDict):
    by_name: dict[str, Part | None]
    _private: NotRequired[int]


@dataclass
class Crate:
    parts: list[Part] = field(default_factory=list)
    ready: threading.Event | None = None


def graph_of(schema, **options):
    return StateGraph(schema, **options).add_node("a", lambda state: {}).add_edge(START, "a").compile()


def test_the_standard_librarys_typed_dicts_work_at_any_depth():
    graph = graph_of(Order, context_schema=Part)
    assert graph.get_input_jsonschema()["$defs"]["Part"]["required"] == ["size"]
    assert graph.get_context_jsonschema()["$ref"] == "#/$defs/Part"
    for model in (graph.input_schema, graph.output_schema):
        checked = model.model_validate({"by_name": {"a": {"size": "1", "parts": [{"size": 2}]}}, "_private": 3})
        assert checked.model_dump(by_alias=True)["by_name"] == {"a": {"size": 1, "parts": [{"size": 2}]}}
        with pytest.raises(ValidationError):
            model.model_validate({"by_name": {"a": {}}})


def test_a_field_that_json_cannot_describe_hides_no_other():
    graph = graph_of(Crate, context_schema=Crate)
    for schema in (graph.get_input_jsonschema(), graph.get_context_jsonschema()):
        assert list(schema["properties"]) == ["parts", "ready"]
    assert graph.get_input_schema().model_validate({"parts": [{"size": "1"}]}).root.parts == [{"size": 1}]


def test_a_state_with_no_keys_is_described_by_its_type():
    assert graph_of(list[int]).get_input_jsonschema() == {
        "title": "LangGraphInput",
        "type": "array",
        "items": {"type": "integer"},
    }


def test_input_and_output_are_described_apart():
    graph = graph_of(Order, input_schema=Part, output_schema=Crate)
    assert (graph.InputType, graph.OutputType) == (Part, Crate)
    assert list(graph.get_output_schema().model_fields) == ["parts", "ready"]


def test_an_entrypoint_whose_hints_are_strings_has_an_input_schema():
    @entrypoint()
    def flow(input: "Order"): ...

    assert flow.get_input_jsonschema()["required"] == ["by_name"]
