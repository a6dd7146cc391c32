import pytest

from studio.ui.panels.questions import QuestionCard, ReviewCard
from studio.values.plain import plain
from tests.projects import write_graph

AGENT = """
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.tools import tool
    from langgraph.prebuilt import create_react_agent

    @tool
    def pay(amount: int) -> str:
        "Pays."
        return f"paid {amount}"

    calls = [{"name": "pay", "args": {"amount": amount}, "id": str(amount)} for amount in (1, 2)]

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **options):
            return self

    model = Model(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done")]))
    graph = create_react_agent(model, [pay], interrupt_before=["tools"])
    """


def start_agent(person, folder):
    person.start(write_graph(folder, AGENT))
    person.type_into(person.space.input.form.control("messages"), "Pay")
    person.press("F5")
    person.wait_until(lambda: person.space.card_stack.cards and not person.space.session.runner.is_busy)
    return [call for card in person.space.card_stack.cards for call in card.calls]


def results(person):
    return sorted(message["content"] for message in plain(person.state["messages"]) if message["type"] == "tool")


def decide(person, call, verdict):
    person.wait_until(call.buttons[verdict].isEnabled)
    person.click(call.buttons[verdict])


def test_a_turn_is_sent_once_each_of_its_calls_has_a_verdict(person, tmp_path):
    code = """
        request = {
            "action_requests": [{"name": "pay", "args": {"amount": amount}} for amount in (1, 2)],
            "review_configs": [{"action_name": "pay", "allowed_decisions": ["approve", "edit", "reject"]}],
        }
        graph = chain(ask=lambda state: {"value": interrupt(request)["decisions"]}).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Waiting for your answer in ask")
    first, second = person.card(ReviewCard).calls
    person.type_into(second.reason, "Too much")
    decide(person, second, "reject")
    person.type_into(first.form.control("amount"), "9")
    decide(person, first, "approve")
    person.sees("Done")
    assert person.state["value"] == [
        {"type": "edit", "edited_action": {"name": "pay", "args": {"amount": 9}}},
        {"type": "reject", "message": "Too much"},
    ]


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (("approve", "approve"), ["paid 2", "paid 9"]),
        (("approve", "reject"), ["paid 9"]),
        (("reject", "reject"), ["The user rejected this call, so it did not run."] * 2),
    ],
)
def test_calls_held_before_a_tool_node_are_reviewed(person, tmp_path, verdicts, expected):
    calls = start_agent(person, tmp_path)
    person.type_into(calls[0].form.control("amount"), "9")
    for call, verdict in zip(calls, verdicts, strict=True):
        decide(person, call, verdict)
    person.sees("Done")
    assert results(person) == expected


def test_a_human_interrupt_offers_what_it_allows_and_is_answered_in_its_format(person, tmp_path):
    code = """
        config = {"allow_accept": False, "allow_edit": True, "allow_ignore": True, "allow_respond": False}
        request = {"action_request": {"action": "mail", "args": {"to": "a"}}, "config": config, "description": None}
        graph = chain(ask=lambda state: {"value": interrupt([request])}).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Waiting for your answer in ask")
    (call,) = person.card(ReviewCard).calls
    assert list(call.buttons) == ["approve", "reject"]
    person.type_into(call.form.control("to"), "b")
    decide(person, call, "approve")
    person.sees("Done")
    assert person.state["value"] == [{"type": "edit", "args": {"action": "mail", "args": {"to": "b"}}}]


@pytest.mark.parametrize("node", ["ask", "chain(ask=ask).compile()"])
def test_an_answer_that_fails_its_schema_is_marked_and_the_question_stays_open(person, tmp_path, node):
    code = f"""
        import pydantic

        class Seat(pydantic.BaseModel):
            row: int

            @pydantic.field_validator("row")
            def is_lucky(row):
                assert row != 13, "there is no row 13"
                return row

        ask = lambda state: {{"value": interrupt("Where?", response_schema=Seat).row}}
        graph = chain(ask={node}).compile()
        """
    file = write_graph(tmp_path, code)
    person.start(file)
    person.press("F5")
    person.sees("Waiting for your answer in ask")
    row = person.question.form.control("row")
    person.canvas.setFocus()
    person.press("F5")
    assert row.hasFocus() and not person.space.session.runner.is_busy
    person.click(person.question.send_button)
    assert row.accessibleDescription() == "This is required."
    person.type_into(row, "13")
    person.press("Return")
    person.wait_until(lambda: "there is no row 13" in row.accessibleDescription())
    assert row.text() == "13" and person.space.card_stack.cards == [person.question]

    person.restart(file)
    person.sees("Waiting for your answer in ask")
    person.type_into(person.question.form.control("row"), "12")
    person.press("Return")
    person.sees("Done")
    assert person.state["value"] == 12


def test_a_thousand_questions_are_paged_and_typed_text_is_kept(person, tmp_path):
    code = """
        builder = StateGraph(State).add_node("ask", lambda number: {"log": [(number, interrupt(f"Keep {number}?"))]})
        graph = builder.add_conditional_edges(START, lambda state: [Send("ask", n) for n in range(1000)]).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.press("F5")
    person.sees("Waiting for your answer in ask ×1000")
    card_stack = person.space.card_stack
    person.type_into(card_stack.cards[0].form.control(), "half typed")
    person.click(card_stack.later_button)
    person.click(card_stack.cards[1].buttons["No"])
    person.sees("Waiting for your answer in ask ×999")
    assert [plain(task.writes[0][1]) for task in person.space.session.moment.pending if task.writes] == [[[6, False]]]
    person.click(card_stack.earlier_button)
    assert card_stack.cards[0].form.control().text() == "half typed"
    assert len(card_stack.findChildren(QuestionCard)) < 20


def test_a_node_that_fails_on_its_answer_asks_again(person, tmp_path):
    person.start(
        write_graph(tmp_path, 'graph = chain(ask=lambda state: {"value": interrupt("Go?").upper()}).compile()')
    )
    person.press("F5")
    person.sees("Waiting for your answer in ask")
    person.click(person.question.buttons["Yes"])
    person.wait_until(lambda: person.space.session.moment.failure and person.question.send_button.isEnabled())
    person.type_into(person.question.form.control(), "go")
    person.press("Return")
    person.sees("Done")
    assert person.state["value"] == "GO"


def test_a_waiting_run_is_edited_and_approved_by_keyboard(person, tmp_path):
    code = """
        def ask(state):
            call = {"name": "pay", "args": {"amount": state["value"]}}
            review = {"action_name": "pay", "allowed_decisions": ["approve", "edit"]}
            return {"log": interrupt({"action_requests": [call], "review_configs": [review]})["decisions"]}

        graph = chain(ask=ask).compile()
        """
    person.start(write_graph(tmp_path, code))
    person.space.stepping.run_value({"value": 1})
    person.sees("Waiting for your answer in ask")
    assert person.card(ReviewCard).isAncestorOf(person.window.focusWidget())

    person.edit_state(value="2")
    person.wait_until(lambda: person.card(ReviewCard).accessibleName() == "ask asked before your edit. F5 asks again")
    assert person.space.state.tree.view.hasFocus()
    person.press("F5")
    person.wait_until(lambda: person.card(ReviewCard).calls[0].form.value() == {"amount": 2})
    person.wait_until(person.card(ReviewCard).calls[0].buttons["approve"].isEnabled)
    assert person.card(ReviewCard).accessibleName() == "ask asks"

    person.canvas.setFocus()
    for keys in ("Ctrl+Shift+A", "Return", "Tab", "Return"):
        assert not person.space.session.runner.is_busy
        person.press(keys)
    person.sees("Done")
    assert person.state["log"] == [{"type": "approve"}] and person.canvas.hasFocus()
