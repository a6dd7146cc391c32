"""One call: its prompt and reply as a conversation, and all of it as a tree."""

import json

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from engine.checkpoint.call_records import Call, Request, Response
from engine.checkpoint.records import Tree
from studio.ui.widgets.chat import ChatView
from studio.ui.widgets.parts import STRETCH, button, column, row
from studio.ui.widgets.state_view import StateView
from studio.values.outline import Filter, outline
from studio.values.plain import plain

_INPUTS = {"chat": "prompt", "text": "prompt", "embedding": "text", "tool": "arguments"}
_EFFECTS = {"put": "put in the store", "push": "pushed", "write": "streamed", "ask": "asked"}


class CallView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.facts: dict[str, Tree] = {}
        self._call: Call | None = None
        self.conversation, self.tree = ChatView(), StateView()
        self.conversation.setAccessibleName("The call's prompt and reply")
        self.tree.setAccessibleName("The call's request and reply")
        self.tree.header().resizeSection(0, 130)
        self.tree.open_by_default(("arguments",), ("parameters",))
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        self.tabs.setAccessibleName("How the call is shown")
        for title, page in (("Conversation", self.conversation), ("Details", self.tree)):
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self._wanted_page = 0
        self.tabs.currentChanged.connect(self._turn_to)
        self.copy_button = button("Copy as JSON", self.copy, "flat")
        self.setLayout(column(row(self.tabs, STRETCH, self.copy_button), self._pages, spacing=0))

    def show_call(self, call: Call, request: Request, response: Response) -> None:
        self._call, self.facts = call, _facts_of(request, response)
        self.tree.show_rows(outline(self.facts, None, Filter()), lambda key, part: "", "")
        self.tree.setHeaderHidden(True)
        messages = _conversation_of(request, response)
        self.conversation.show_empty("")
        self.conversation.show_from_start(messages)
        self.tabs.setTabEnabled(0, bool(messages))
        self.tabs.setCurrentIndex(self._wanted_page if messages else 1)

    def copy(self) -> None:
        if call := self._call:
            about = {
                "node": list(call.node),
                "kind": call.kind,
                "name": call.name,
                "recorded": bool(call.reused),
                "pinned": call.is_pinned,
                "seconds": call.seconds,
                "tokens": {"input": call.input_tokens, "output": call.output_tokens},
            }
            QGuiApplication.clipboard().setText(json.dumps(about | plain(self.facts), indent=2, ensure_ascii=False))

    def _turn_to(self, page: int) -> None:
        self._pages.setCurrentIndex(page)
        if self.tabs.isTabEnabled(0) and self.tabs.hasFocus():
            self._wanted_page = page


def _facts_of(request: Request, response: Response) -> dict[str, Tree]:
    effects = [{_EFFECTS[kind]: values[0]} for kind, *values in response.effects if kind in _EFFECTS]
    optional = {
        "error": response.error,
        "effects": effects,
        "tools": list(request.tools),
        "given" if request.kind == "tool" else "parameters": dict(request.parameters),
    }
    has_reply = response.ending == "replied" or response.reply is not None
    return {
        _INPUTS[request.kind]: request.input,
        **({"reply": response.reply} if has_reply else {}),
        **{name: fact for name, fact in optional.items() if fact},
    }


def _conversation_of(request: Request, response: Response) -> list[Tree]:
    if request.kind == "chat":
        messages = [*request.input, *filter(None, [response.reply])]
    elif request.kind == "text":
        messages = [{"role": "user", "content": prompt} for prompt in request.input]
        messages += [{"role": "assistant", "content": text} for text in response.reply or ()]
    else:
        return []
    return [*messages, {"role": "error", "content": response.error}] if response.error else messages
