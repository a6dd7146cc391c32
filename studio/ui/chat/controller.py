"""What a person can do in a conversation: send a message, rewrite one, ask for another reply, and flip between them."""

from collections.abc import Callable
from functools import partial

from studio.runner.threads.thread import Step
from studio.runner.threads.turns import Alternatives, Turns, before_input, before_reply
from studio.ui.debugging.stepping import Stepping
from studio.ui.session import Session
from studio.values.chat_input import ChatInput, chat_input_of
from studio.values.conversation import Coming
from studio.values.messages import conversation_key, find_messages, is_message, read_message, role_of
from studio.values.tags import Tree

Send = Callable[[Tree], bool]
"""Sends a message, and says whether it went."""

_RECENT = 200


class ChatController:
    """Indexes are those of `messages`, which `read` brings up to the session's moment."""

    def __init__(self, session: Session, stepping: Stepping) -> None:
        self._session, self._stepping = session, stepping
        self._turns: Turns | None = None
        self.messages: list[Tree] = []
        self.alternatives: dict[int, Alternatives] = {}
        self._inside: list[Coming] = []

    @property
    def input(self) -> ChatInput | None:
        loaded, moment = self._session.runner.loaded, self._session.moment
        key = conversation_key(moment.values) if moment and not moment.step.outer else None
        return chat_input_of(loaded.input_schema, loaded.reduced_keys, key) if loaded else None

    @property
    def obstacle(self) -> str:
        """Why no message can be sent now. One that is sent takes the place of any step that is pending."""
        session, step = self._session, self._session.step
        if not self._stepping.can_run:
            return "The graph is running" if session.runner.is_busy else "The graph cannot run now"
        if not (step and self._turns and (tip := step.outermost.tip()).next):
            return ""
        if any(progress.waiting for progress in self._turns.thread.halt(tip).values()):
            return "Answer the question first"
        # No model accepts a tool call that is left without its result.
        last = self._turns.messages_at(tip)[-1:]
        has_open_call = any(is_message(each) and read_message(each).calls for each in last)
        return "The run has not finished. F5 continues it" if session.live or has_open_call else ""

    def read(self) -> None:
        thread, moment = self._session.thread_on_show, self._session.moment
        if not (self._turns and self._turns.thread is thread):
            self._turns = Turns(thread) if thread else None
        self.messages, self.alternatives, self._inside = [], {}, []
        if moment and self._turns:
            self.messages = find_messages(moment.values) or []
            self.alternatives = self._turns.alternatives_at(moment.step, self.messages)
            self._inside = self._turns.inside(moment.step, self.messages)
            if live := self._session.live:
                live.replies.forget_committed(self._turns.thread)

    def with_what_is_coming(self) -> list[Tree | Coming]:
        live, step = self._session.live, self._session.step
        replies = live.replies.after(self._turns.thread, step) if live and step and self._turns else []
        return [*self.messages, *self._inside, *replies]

    def last(self, role: str) -> int | None:
        recent = range(len(self.messages))[-_RECENT:]
        return next((index for index in reversed(recent) if self.role_at(index) == role), None)

    def role_at(self, index: int) -> str:
        return role_of(self.messages[index]) if index < len(self.messages) and is_message(self.messages[index]) else ""

    def send(self, message: Tree, others: Tree) -> bool:
        step = self._session.step
        tip = step.outermost.tip() if step else None
        if self.obstacle or not self.input:
            return False
        so_far = self._turns.messages_at(tip) if tip and self._turns else []
        return self._stepping.send(self.input.adding(message, so_far, others), tip)

    def rewriting(self, index: int) -> Send | None:
        """How to send a message in this one's place. None if it was not part of a run's input."""
        origin, input = self._origin_of(index), self.input
        given = origin.parent
        if not (given and given.is_input and input and self._turns) or given.outer:
            return None
        earlier = self._turns.thread.due_after(given)[0].payload[0]
        from_end = self._turns.count_from(origin, self.messages[index], index)
        rewritten = partial(input.rewriting, earlier, from_end)
        return lambda message: self._stepping.can_run and self._stepping.send(rewritten(message), before_input(given))

    def regenerate(self, index: int) -> None:
        if step := before_reply(self._origin_of(index)):
            self._session.select(step)
            self._stepping.replay("live")
        else:
            self._session.refused.emit("No node of this graph wrote that message, so there is nothing to run again.")

    def can_flip(self, index: int | None, by: int) -> bool:
        here = self.alternatives.get(index) if index is not None else None
        return here is not None and 0 <= here.shown + by < len(here.starts)

    def flip(self, index: int, by: int) -> None:
        here = self.alternatives[index]
        self._session.select(here.end_of(here.shown + by))

    def _origin_of(self, index: int) -> Step:
        assert self._turns and self._session.step
        return self._turns.origin_of(self._session.step, index)
