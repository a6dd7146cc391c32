"""The Chat tab, with the real OpenAI client and a server on loopback that holds each reply half way."""

from threading import Event

import pytest
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest

from studio.values.plain import plain
from tests.journeys.person import LEFT, PATIENCE
from tests.model_server import ModelServer, Reply, calling
from tests.projects import write_graph

AGENT = """
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.graph import add_messages
    from langgraph.prebuilt import ToolNode

    class Talk(TypedDict):
        talk: Annotated[list, add_messages]

    @tool
    def refund(order: str) -> str:
        "Refunds an order."
        return f"{order}: {interrupt('Refund it?')}"

    def agent(state):
        return {"talk": [ChatOpenAI(model="m", max_retries=0).bind_tools([refund]).invoke(state["talk"])]}

    desk = StateGraph(Talk).add_node(agent).add_node("tools", ToolNode([refund], messages_key="talk"))
    desk.add_conditional_edges("agent", lambda state: "tools" if state["talk"][-1].tool_calls else END)
    desk.add_edge(START, "agent").add_edge("tools", "agent")
    graph = StateGraph(Talk).add_node("desk", desk.compile()).add_edge(START, "desk").compile()
    """


@pytest.fixture
def server(monkeypatch):
    with ModelServer(otherwise="Noted.") as started:
        for name, value in started.variables.items():
            monkeypatch.setenv(name, value)
        yield started


def held(chunk, text="", **more):
    gate = Event()
    return gate, Reply(text, before_chunk=lambda index: index == chunk and gate.wait(60), **more)


def shown(person):
    return " ".join(person.space.chat.view.toPlainText().split())


def reads(person, text, status="Done"):
    def check():
        assert (shown(person), person.status.split()[0]) == (text, status)

    person.qtbot.waitUntil(check, timeout=PATIENCE)


def say(person, text):
    QTest.keyClicks(person.window.focusWidget(), text)
    person.press("Return")


def click_control(person, passage, text):
    view = person.space.chat.view
    QTest.mouseClick(view.viewport(), LEFT, pos=view.passage_centre(passage))
    QTest.mouseClick(view.viewport(), LEFT, pos=view.controls_of(passage)[text])


def test_a_reply_streams_and_can_be_had_again_or_asked_otherwise(person, server, tmp_path):
    gate, reply = held(2, "One **two** three")
    server.script += [reply, "Again", "Third", "Fine", "Other", "Opening"]
    person.start(write_graph(tmp_path, AGENT))
    say(person, "Hello")
    reads(person, "HUMAN Hello AI desk › agent One two", "Running")
    seen, view = [], person.space.chat.view
    person.space.session.moment_changed.connect(lambda: seen.append(shown(person)))
    place = view.cursorRect(view.document().find("One"))
    gate.set()
    reads(person, "HUMAN Hello AI One two three")
    assert {text.count("One two") for text in seen} == {1} and view.cursorRect(view.document().find("One")) == place

    person.press("Ctrl+Shift+R")
    reads(person, "HUMAN Hello AI Again")
    click_control(person, 1, "Regenerate")
    reads(person, "HUMAN Hello AI Third")
    assert "3 / 3" in view.controls_of(1)
    person.press("Alt+PgUp")
    reads(person, "HUMAN Hello AI Again")

    person.press("Ctrl+Shift+M")
    say(person, "Thanks")
    reads(person, "HUMAN Hello AI Again HUMAN Thanks AI Fine")
    person.press("Up")
    say(person, " a lot")
    reads(person, "HUMAN Hello AI Again HUMAN Thanks a lot AI Other")
    assert [each["content"] for each in server.requests[-1]["messages"]] == ["Hello", "Again", "Thanks a lot"]
    click_control(person, 2, "‹")
    reads(person, "HUMAN Hello AI Again HUMAN Thanks AI Fine")

    click_control(person, 0, "Edit")
    picture = QImage(30, 20, QImage.Format.Format_RGB32)
    picture.fill(0x3366CC)
    QGuiApplication.clipboard().setImage(picture)
    person.press("Ctrl+V")
    QGuiApplication.clipboard().clear()
    say(person, "!")
    reads(person, "HUMAN Hello! \N{OBJECT REPLACEMENT CHARACTER} AI Opening")
    [(_, image)] = [each["content"] for each in server.requests[-1]["messages"]]
    assert image["image_url"]["url"].startswith("data:image/png;base64,iVBOR")
    click_control(person, 0, "‹")
    reads(person, "HUMAN Hello AI Third")


def test_a_question_is_answered_in_place_and_a_broken_or_stopped_reply_leaves_nothing(person, server, tmp_path):
    gate, reply = held(1, calls=calling("refund", order="1182").calls)
    server.script += [reply, "Refunded."]
    person.start(write_graph(tmp_path, AGENT))
    chat = person.space.chat
    say(person, "Refund")
    reads(person, 'HUMAN Refund refund({"order") desk › agent', "Running")
    gate.set()
    person.wait_until(lambda: person.space.card_stack.cards and not person.space.session.runner.is_busy)
    assert shown(person) == 'HUMAN Refund refund(order="1182") desk'
    assert chat.isAncestorOf(person.question) and chat.box.placeholderText() == "Answer the question first"
    QTest.keyClicks(person.window.focusWidget(), "grant")
    person.open_side("State")
    assert not chat.isAncestorOf(person.question)
    person.open_side("Chat")
    person.question.setFocus()
    say(person, "ed")
    said = 'HUMAN Refund refund(order="1182") 1182: granted AI Refunded.'
    reads(person, said)

    server.script.append(Reply("Half a thought here", drop_after=2))
    say(person, "More")
    person.wait_until(lambda: person.space.session.moment.failure and not person.space.session.live)
    assert shown(person) == f"{said} HUMAN More" and chat.isAncestorOf(person.failure)

    gate, reply = held(1, "Never finished")
    server.script.append(reply)
    say(person, "Else")
    person.wait_until(lambda: shown(person).endswith("Never"))
    person.press("Shift+F5")
    person.wait_until(lambda: not person.space.session.live)
    gate.set()
    assert shown(person) == f"{said} HUMAN More HUMAN Else"


def test_a_list_of_dicts_with_no_reducer_keeps_its_history(person, tmp_path):
    code = """
        class Talk(TypedDict):
            messages: list[dict]

        def count(state):
            return {"messages": [*state["messages"], {"role": "assistant", "content": str(len(state["messages"]))}]}

        graph = StateGraph(Talk).add_node(count).add_edge(START, "count").compile()
        """
    person.start(write_graph(tmp_path, code))
    person.choose("Go to the tab Chat")
    assert person.space.chat.box.hasFocus()
    say(person, "a")
    reads(person, "HUMAN a AI 1")
    say(person, "b")
    reads(person, "HUMAN a AI 1 HUMAN b AI 3")
    person.press("Up")
    say(person, "c")
    reads(person, "HUMAN a AI 1 HUMAN bc AI 3")
    assert len(plain(person.state["messages"])) == 4


def test_a_list_typed_with_langchains_messages_is_given_those(person, tmp_path):
    code = """
        import operator
        from langchain_core.messages import AIMessage
        from langgraph.graph.message import AnyMessage

        class Talk(TypedDict):
            messages: Annotated[list[AnyMessage], operator.add]

        def name(state):
            return {"messages": [AIMessage(type(state["messages"][-1]).__name__)]}

        graph = StateGraph(Talk).add_node(name).add_edge(START, "name").compile()
        """
    person.start(write_graph(tmp_path, code))
    person.open_side("Chat")
    say(person, "a")
    reads(person, "HUMAN a AI HumanMessage")
