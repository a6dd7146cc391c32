"""Questions that ask a person to review tool calls, and the answers that their askers expect.

LangChain's `HumanInTheLoopMiddleware` asks about a whole turn or about one call. LangGraph's `HumanInterrupt` comes
alone or in a list, and is answered likewise.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from engine.checkpoint.records import Question
from studio.values.plain import plain
from studio.values.schema import Schema, resolve
from studio.values.tags import Tree

Verdict = Literal["approve", "edit", "reject", "respond"]

_VERDICTS: tuple[Verdict, ...] = ("approve", "edit", "reject", "respond")
_INBOX_WORDS: dict[Verdict, str] = {"approve": "accept", "edit": "edit", "reject": "ignore", "respond": "respond"}


@dataclass(frozen=True)
class Proposal:
    """A tool call that waits for a verdict."""

    name: str
    arguments: Tree
    verdicts: Sequence[Verdict]
    description: str = ""
    schema: Schema | None = None
    takes_reason: bool = True
    """Whether a rejection can carry words."""


@dataclass(frozen=True)
class Decision:
    proposal: Proposal
    verdict: Verdict
    arguments: Tree
    message: str


@dataclass(frozen=True)
class Review:
    proposals: Sequence[Proposal]
    answer_for: Callable[[Sequence[Decision]], Tree]


def read_review(question: Question) -> Review | None:
    match plain(question.value):
        case {"action_requests": [_, *_] as requests, "review_configs": list(configs)}:
            if proposals := _all(_of_turn(request, configs) for request in requests):
                return Review(proposals, lambda decisions: {"decisions": [*map(_for_middleware, decisions)]})
        case {"type": "tool_approval", "name": str(name), "args": dict(arguments)} as request:
            verdicts, schema = _allowed_by(question.schema or {})
            proposal = Proposal(name, arguments, verdicts, _description(request), schema)
            return Review([proposal], lambda decisions: _for_middleware(decisions[0]))
        case list(requests):
            if proposals := _all(map(_of_inbox, requests)):
                return Review(proposals, lambda decisions: [*map(_for_inbox, decisions)])
        case request if lone := _of_inbox(request):
            return Review([lone], lambda decisions: _for_inbox(decisions[0]))
    return None


def _all(found: Iterable[Proposal | None]) -> list[Proposal]:
    """Empty unless each was understood."""
    listed = list(found)
    return [each for each in listed if each] if all(listed) else []


def _of_turn(request: Tree, configs: list[Tree]) -> Proposal | None:
    match request:
        case {"name": str(name), "args": dict(arguments)}:
            for config in configs:
                match config:
                    case {"action_name": action, "allowed_decisions": list(allowed)} if action == name:
                        return Proposal(name, arguments, [v for v in _VERDICTS if v in allowed], _description(request))
    return None


def _of_inbox(request: Tree) -> Proposal | None:
    match request:
        case {"action_request": {"action": str(name), "args": dict(arguments)}, "config": dict(config)}:
            verdicts = [verdict for verdict, word in _INBOX_WORDS.items() if config.get(f"allow_{word}")]
            return Proposal(name, arguments, verdicts, _description(request), takes_reason=False)
    return None


def _description(request: dict[str, Tree]) -> str:
    # The middleware's stock text only repeats the call.
    text = str(request.get("description") or "")
    return "" if text.startswith("Tool execution requires approval") else text


def _allowed_by(root: Schema) -> tuple[Sequence[Verdict], Schema | None]:
    """The verdicts in one call's `response_schema`, and the schema of the arguments in an edit."""
    branches = {}
    for branch in (resolve(each, root) for each in root.get("oneOf") or [root]):
        for verdict in resolve(branch.get("properties", {}).get("type", {}), root).get("enum", ()):
            branches[verdict] = branch["properties"]
    action = resolve(branches.get("edit", {}).get("edited_action", {}), root)
    arguments = action.get("properties", {}).get("args")
    verdicts = [verdict for verdict in _VERDICTS if verdict in branches] or _VERDICTS
    return verdicts, arguments and {**arguments, "$defs": root.get("$defs", {})}


def _for_middleware(decision: Decision) -> Tree:
    if decision.verdict == "edit":
        return {"type": "edit", "edited_action": {"name": decision.proposal.name, "args": plain(decision.arguments)}}
    says_why = decision.message and decision.verdict != "approve"
    return {"type": decision.verdict} | ({"message": decision.message} if says_why else {})


def _for_inbox(decision: Decision) -> Tree:
    if decision.verdict == "respond":
        return {"type": "response", "args": decision.message}
    action = {"action": decision.proposal.name, "args": plain(decision.arguments)}
    return {"type": _INBOX_WORDS[decision.verdict], "args": None if decision.verdict == "reject" else action}
