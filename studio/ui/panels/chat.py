"""The Chat tab: the state's messages at the selected step, and a box for the next one."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from studio.ui.panels.panel import MomentPanel
from studio.ui.session import Session
from studio.ui.widgets.chat import ChatView
from studio.ui.widgets.parts import column
from studio.values.messages import find_messages


class ChatPanel(MomentPanel):
    def __init__(self, session: Session, run_input: Callable[[object], None]) -> None:
        super().__init__(session)
        self._run_input, self._thread = run_input, session.thread_on_show
        self.view, self.box = ChatView(), QLineEdit()
        self.box.setAccessibleName("Message")
        self.box.returnPressed.connect(self._send)
        self.setLayout(column(self.view, self.box, margins=(14, 12, 14, 12)))

    def redraw(self) -> None:
        session, key = self.session, self._messages_key()
        messages = find_messages(session.moment.values) if session.moment else None
        if not messages or session.thread_on_show is not self._thread:
            self.view.show_empty("Type a message to begin." if key else "This graph's state holds no messages.")
        if messages:
            self.view.show_messages(messages)
        self._thread = session.thread_on_show
        # A message sent now would take the place of the pending step, and leave a tool call without its result.
        is_pending = bool(session.step and session.step.outermost.tip().next)
        self.box.setVisible(bool(key))
        self.box.setReadOnly(is_pending or session.runner.is_busy or bool(session.holder))
        self.box.setPlaceholderText("The run has not finished" if self.box.isReadOnly() else "Message")

    def _messages_key(self) -> str | None:
        loaded = self.session.runner.loaded
        fields = ((loaded and loaded.input_schema) or {}).get("properties", {})
        return next((key for key, field in fields.items() if field.get("format") == "messages"), None)

    def _send(self) -> None:
        if (key := self._messages_key()) and self.box.text().strip() and not self.box.isReadOnly():
            self._run_input({key: [{"role": "user", "content": self.box.text()}]})
            self.box.clear()
