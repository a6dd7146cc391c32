import json

from PySide6.QtGui import QGuiApplication

from studio.ui.calls.card import UnrecordedCard
from tests.calling_project import change_code, deeds_in, write_calling_project
from tests.model_server import ModelServer, calling


def cells_of(table):
    items = map(table.topLevelItem, range(table.topLevelItemCount()))
    return [[item.text(column).strip() for column in range(table.columnCount())] for item in items]


def test_calls_are_shown_and_a_replay_asks_before_one_that_has_no_record(stepgraph, person, tmp_path):
    with ModelServer(calling("weather", city="Rome"), "It is sunny in Rome") as server:
        person.start(write_calling_project(tmp_path, server))
        session, panel = person.space.session, person.space.calls
        person.space.stepping.run_value({"way": "agent", "messages": [{"role": "user", "content": "Rome?"}]})
        person.sees("Done")
        _, start, asked, looked, answered, _ = session.thread_on_show.scopes[""]
        person.click_step(answered)
        height = person.space.bottom_tabs.height()
        person.open_bottom("Calls")
        [(name, source, _, tokens)] = cells_of(panel.rows)
        assert (name, source, tokens) == ("small", "live", "6 → 5")
        assert all(text in panel.view.conversation.toPlainText() for text in ("Be brief.", "It is sunny in Rome"))
        QGuiApplication.processEvents()
        assert person.space.bottom_tabs.height() == height
        bar, usual = panel.view.conversation.verticalScrollBar(), panel.height()
        assert bar.value() == 0 < bar.maximum()
        person.click(person.space.bottom_tabs.height_button)
        person.wait_until(lambda: panel.height() > 2 * usual and panel.view.width() > panel.width() * 0.9)
        person.press("Ctrl+1")
        person.wait_until(lambda: person.canvas.isVisible() and panel.height() == usual)
        person.click(panel.view.copy_button)
        copied = json.loads(QGuiApplication.clipboard().text())
        assert [message["type"] for message in copied["prompt"]] == ["system", "human", "ai", "tool"]
        assert copied["tools"] == server.requests[-1]["tools"]
        session.select(looked)
        assert panel.view.facts["arguments"] == {"city": "Rome"}
        assert person.window.statusBar().tokens.text() == "15 tokens"

        session.select(start)
        person.press("Ctrl+F5")
        person.wait_until(lambda: person.status == "Done" and session.step.branch is not start.branch)
        assert (len(server.requests), deeds_in(tmp_path)) == (2, ["weather"])
        session.select(session.step.parent)
        assert cells_of(panel.rows)[0][1] == "recorded"
        person.click(panel.totals_button)
        totals = {title: [*counts, tokens] for title, *counts, _, tokens in cells_of(panel.totals)}
        assert totals["This run"] == ["2", "1", "3", ""]
        assert totals["agent"] == ["4", "0", "2", "9 → 6"]
        person.open_bottom("Tasks")
        assert person.space.tasks.task.title.text() == "agent ran · recorded"

        change_code(tmp_path, "Be brief.", "Be kind.")
        version = session.runner.loaded.code_version
        person.wait_until(lambda: session.runner.loaded.code_version != version)
        session.select(asked)
        person.press("Ctrl+F5")
        person.sees("Waiting before an unrecorded call in agent")
        assert len(server.requests) == 2
        server.script.append("Lovely weather")
        person.click(person.card(UnrecordedCard).make_button)
        person.sees("Done")
        assert person.state["messages"][-1]["v"]["content"] == "Lovely weather"
        assert not person.space.card_stack.cards

        session.select(asked)
        person.press("Alt+F5")
        person.wait_until(lambda: len(deeds_in(tmp_path)) == 2 and person.status == "Done")

    ended = stepgraph("run", tmp_path, "--from", start.id, "--recorded")
    assert ended.returncode == 1
    assert "The call to the model small has no record" in ended.stderr
    assert 'prompt[0].content: "Be brief." -> "Be kind."' in ended.stderr
