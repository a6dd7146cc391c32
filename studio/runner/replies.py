"""The replies that models are giving in the run under way. They are never stored, and end with the run."""

from dataclasses import dataclass, field

from engine.worker.protocol.running import ReplyBegun, Streamed
from studio.runner.threads.thread import Step, Thread
from studio.values.conversation import Coming


@dataclass
class _Reply:
    begun: ReplyBegun
    parts: dict[tuple[str, str], str] = field(default_factory=dict)
    """The text so far, by the kind of piece and the tool call that it belongs to."""

    def as_coming(self) -> Coming:
        content = [{"type": kind, kind: text} for kind in ("reasoning", "text") if (text := self.parts.get((kind, "")))]
        calls = [
            {"name": name, "args": self.parts.get(("arguments", call), "")}
            for (kind, call), name in self.parts.items()
            if kind == "tool"
        ]
        return Coming({"role": "ai", "content": content, "tool_calls": calls}, self.begun.node, is_streaming=True)


class Replies:
    def __init__(self) -> None:
        self._replies: dict[str, _Reply] = {}

    def take(self, event: Streamed) -> None:
        self._replies.update((begun.reply, _Reply(begun)) for begun in event.begun)
        for piece in event.pieces:
            if reply := self._replies.get(piece.reply):
                part = piece.kind, piece.call
                reply.parts[part] = reply.parts.get(part, "") + piece.text
        for dropped in event.dropped:
            self._replies.pop(dropped, None)

    def forget_committed(self, thread: Thread) -> None:
        """A reply lasts until the step that it is part of has been read, so that its message follows with no gap."""
        steps = thread.steps
        self._replies = {
            name: reply
            for name, reply in self._replies.items()
            if not ((step := steps.get(reply.begun.checkpoint)) and step.outcome)
        }

    def after(self, thread: Thread, shown: Step) -> list[Coming]:
        """Those that follow the step on show, in the order in which their calls began."""
        return [
            reply.as_coming()
            for reply in self._replies.values()
            if reply.parts and (step := thread.steps.get(reply.begun.checkpoint)) and step.outermost is shown.outermost
        ]
