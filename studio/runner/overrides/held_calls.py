"""The tool calls of a thread that stands before a tool node, and the edit that a person's decisions on them come to."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.worker.protocol.shape import GraphShape
from studio.runner.threads.moment import Moment
from studio.values.messages import ToolCall, conversation_key, is_message, read_message
from studio.values.retyping import replaced, value_at
from studio.values.reviews import Decision, Proposal
from studio.values.revisions import State, arguments_path, changed_keys
from studio.values.tags import MISSING, payload


@dataclass(frozen=True)
class HeldCalls:
    node: str
    state: State
    message: tuple[str, int]
    calls: Sequence[ToolCall]

    @property
    def proposals(self) -> list[Proposal]:
        return [Proposal(call.name, call.arguments, ("approve", "edit", "reject")) for call in self.calls]

    def edit_for(self, decisions: Sequence[Decision]) -> tuple[State, str | None]:
        """The keys to write, and the node whose output they are, if the tool node is not to run at all."""
        if all(decision.verdict == "reject" for decision in decisions):
            return {self.message[0]: [*map(_rejection, self.calls, decisions)]}, self.node
        state = self.state
        for index, decision in reversed(list(enumerate(decisions))):
            if decision.verdict == "reject":
                state = replaced(state, (*self.message, "tool_calls", index), MISSING)
            elif decision.verdict == "edit":
                state = replaced(state, arguments_path(state, self.message, index), decision.arguments)
        return changed_keys(self.state, state), None


def held_calls(moment: Moment, shape: GraphShape) -> HeldCalls | None:
    paths, key = {task.path for task in moment.up_next}, conversation_key(moment.values)
    if len(paths) != 1 or key is None or any(task.status != "next" for task in moment.up_next):
        return None
    (path,) = paths
    node, message = shape.node_at(path), (key, len(payload(moment.values[key])) - 1)
    last = value_at(moment.values, message)
    if node is None or node.kind != "tools" or path[:-1] != moment.step.path or not is_message(last):
        return None
    calls = read_message(last).calls
    return HeldCalls(node.id, moment.values, message, calls) if calls else None


def _rejection(call: ToolCall, decision: Decision) -> State:
    text = f"The user rejected this call, so it did not run. {decision.message}".strip()
    fields = {"type": "tool", "content": text, "name": call.name, "tool_call_id": call.id, "status": "error"}
    return {"$": "message", "v": fields}
