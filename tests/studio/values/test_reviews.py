"""LangChain's own middleware, on LangGraph, asks the questions and judges the answers."""

import pytest
from langchain import agents
from langchain.agents import middleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from engine.checkpoint.records import Question
from studio.values.reviews import Decision, read_review

VERDICTS = {1: "approve", 2: "edit", 3: "reject", 4: "respond"}


@tool
def pay(amount: int) -> str:
    """Pays."""
    return f"paid {amount}"


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def reviews_of(mode, allowed):
    calls = [{"name": "pay", "args": {"amount": amount}, "id": str(amount)} for amount in VERDICTS]
    model = Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done")]))
    gate = middleware.HumanInTheLoopMiddleware({"pay": {"allowed_decisions": allowed}}, interrupt_mode=mode)
    agent = agents.create_agent(model, [pay], middleware=[gate], checkpointer=InMemorySaver())
    agent = agent.with_config(configurable={"thread_id": "t"})
    asked = agent.invoke({"messages": ["Pay"]})["__interrupt__"]
    return agent, {each.id: read_review(Question(each.id, each.value, each.response_schema)) for each in asked}


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_each_verdict_has_its_effect(mode):
    agent, reviews = reviews_of(mode, list(VERDICTS.values()))
    answers = {
        name: review.answer_for(
            [Decision(each, VERDICTS[each.arguments["amount"]], {"amount": 9}, "my words") for each in review.proposals]
        )
        for name, review in reviews.items()
    }
    results = {each.tool_call_id: each for each in agent.invoke(Command(resume=answers))["messages"][2:-1]}
    assert [results[name].text.split()[-1] for name in "1234"] == ["1", "9", "words", "words"]
    assert [results[name].status for name in "34"] == ["error", "success"]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
@pytest.mark.parametrize("allowed", [["reject"], ["approve", "edit"]])
def test_only_the_allowed_verdicts_are_offered(mode, allowed):
    _, reviews = reviews_of(mode, allowed)
    assert [each.verdicts for review in reviews.values() for each in review.proposals] == [allowed] * 4
