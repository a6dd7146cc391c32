"""The Chat tab, with the real OpenAI client in the worker and a server on loopback that says 500 tokens a second."""

import os
import re
import time
from statistics import median, quantiles

from tests.model_server import ModelServer, Reply

from .bench_window import _desk, _line
from .conversations import text
from .records import Benchmark

_TOKENS_A_SECOND = 500
_CHAT = """
    from langchain_core.messages import AIMessage, HumanMessage
    from langchain_openai import ChatOpenAI
    from langgraph.graph import MessagesState
    from tests.benchmarks.conversations import text

    class Chat(MessagesState):
        fill: int

    model = ChatOpenAI(model="m")

    def reply():
        return f"{text(120)} **{text(20)}**\\n\\n- {text(60)}\\n- {text(60)}\\n\\n```python\\nprint({text(30)!r})\\n```"

    def speak(state):
        if count := state.get("fill"):
            said = [AIMessage(reply()) if n % 2 else HumanMessage(text(150)) for n in range(count)]
            return {"fill": 0, "messages": said}
        return {"messages": [model.invoke(state["messages"][-20:])]}

    graph = StateGraph(Chat).add_node(speak).add_edge(START, "speak").compile()
    """


def _numbered_reply(count):
    """Paragraphs, lists and code. Each token holds its own number."""
    breaks = {0: "\n\n", 60: "\n\n-\t", 70: "\n-\t", 80: "\n-\t", 90: "\n\n```python\n", 149: "\n```\n"}
    breaks |= dict.fromkeys(range(96, 149, 6), "\n")
    return " ".join(f"{breaks.get(number % 150, '')}t{number}x" for number in range(count))


def streaming(trial):
    from PySide6.QtCore import QEvent, QObject, QTimer

    sent, painted, count = [], [], trial.size(2_000)

    def pace(index):
        if sent:
            time.sleep(max(sent[0] + index / _TOKENS_A_SECOND - time.perf_counter(), 0))
        sent.append(time.perf_counter())

    class Camera(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                end = view.cursorForPosition(watched.rect().bottomRight())
                end.movePosition(end.MoveOperation.PreviousBlock, end.MoveMode.KeepAnchor, 2)
                last = max(map(int, re.findall(r"\bt(\d+)x", end.selectedText())), default=-1)
                # The timer fires once this painting is over.
                QTimer.singleShot(0, lambda: painted.extend([time.perf_counter()] * (last + 1 - len(painted))))
            return False

    with ModelServer(text(), Reply(_numbered_reply(count), before_chunk=pace)) as server:
        os.environ.update(server.variables)
        with _desk(trial, _CHAT) as desk:
            chat = desk.space.chat
            view, camera = chat.view, Camera()
            desk.space.side.bring_forward(chat)
            desk.run({"fill": trial.size(2_000)})
            view.viewport().installEventFilter(camera)
            for _ in range(2):
                chat.box.setPlainText("Go on.")
                desk.seconds(chat.box.entered.emit)
    assert len(painted) == count, len(painted)
    delays = [shown - said for said, shown in zip(sent, painted, strict=False)]
    return {"median": median(delays), "slow": quantiles(delays, n=100)[-1]}


def _browsing(size):
    def measure(trial):
        os.environ["OPENAI_API_KEY"] = "unused"
        with _desk(trial, _CHAT) as desk:
            desk.run({"fill": trial.size(size)})
            session, bar = desk.session, desk.space.chat.view.verticalScrollBar()
            thread = session.thread_on_show.id
            session.open_thread(None)
            desk.space.side.bring_forward(desk.space.chat)
            desk.until(lambda: not desk.is_working())
            opening = desk.seconds(lambda: session.open_thread(thread))
            pages = [desk.seconds(lambda: bar.setValue(bar.value() - bar.pageStep())) for _ in range(60)]
            return {"opening": opening, "scrolling": max(pages)}

    return measure


BENCHMARKS = [
    Benchmark(
        "window-tokens",
        streaming,
        [
            _line("A token, from the server to the screen, at 500 a second after 2,000 messages: median", "median", 50),
            _line("The same: 99th percentile", "slow", 50),
        ],
    ),
    *(
        Benchmark(
            name,
            _browsing(size),
            [
                _line(f"Opening a chat of {size:,} messages", "opening", 100),
                _line("Scrolling it by a page: slowest", "scrolling", 100),
            ],
            grows=name == "window-chat",
        )
        for name, size in (("window-chat", 2_000), ("window-long-chat", 20_000))
    ),
]
