from typing import Any

from engine.checkpoint.memory import InMemorySaver
from engine.types import Command


def test_nothing_is_sent_until_it_is_approved(builder: Any) -> None:
    graph = builder.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"request": "Invite the team to lunch."}, thread)

    revised = graph.invoke(Command(resume="Mention pizza."), thread)
    assert "pizza" in revised["draft"]
    assert "sent" not in revised

    assert graph.invoke(Command(resume="yes"), thread)["sent"]
