"""Follows docs/tutorial.md, step by step."""

import re
from pathlib import Path

from tests.journeys.detective import click_task, click_value, results, search, writer_of
from tests.journeys.forms import button_in, settle, words_in

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def apply_the_tutorials_fixes(file):
    source = file.read_text(encoding="utf-8")
    fixes = re.findall(r"```diff\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    for fix in fixes:
        old, new = ("".join(line[1:] for line in fix.splitlines(True) if line[0] == sign) for sign in "-+")
        assert old in source
        source = source.replace(old, new)
    assert len(fixes) == 3
    file.write_text(source, encoding="utf-8")


def test_the_tutorial_finds_and_fixes_three_bugs(person):
    person.start()
    person.click(person.window.start_page.examples["three_bugs"])
    person.wait_until(lambda: person.space)
    person.sees("Done")
    space = person.space
    assert person.state["charged"] == 250

    click_value(person, "charged")
    person.press("Ctrl+Shift+H")
    assert [(step, writer, value) for step, writer, _, value in results(person)] == [
        ("step 3", "charge", "125"),
        ("step 4", "charge", "250"),
    ]
    person.open_bottom("Tasks")
    assert click_task(person, "charge", 0).why.text() == "An edge leads to it from coupon"
    assert click_task(person, "charge", 1).why.text() == "An edge leads to it from pack"
    assert "charge was triggered twice" in words_in(space.state)

    assert [writer_of(person, "lines", at) for at in range(5)] == ["price", "price", "shipping", "shipping", "postage"]
    click_value(person, "lines", 2, on_writer=True)
    assert space.tasks.task.title.text() == "shipping ran" and len(space.tasks.task.facts["wrote"]["lines"]) == 3

    assert search(person, "Ctrl+Shift+X", "discount")[0][3] == "discount has no value yet."
    assert len(results(person)) == 1
    person.open_bottom("Tasks")
    assert click_task(person, "coupon").facts["wrote"] == {}
    assert "'discont' was dropped. Did you mean 'discount'?" in words_in(space.state)
    person.open_bottom("Problems 3")
    assert [each.mistake.kind for each in space.mistakes.sightings] == [
        "dropped key",
        "doubled items",
        "triggered twice",
    ]
    person.click(button_in(space.problems_panel, "graph.py:"))
    assert space.stage.code.isVisible()

    apply_the_tutorials_fixes(space.session.project.root / "graph.py")
    person.wait_until(lambda: any(edge.kind == "join" for edge in space.stage.shape.edges))
    settle(person)
    person.press("Ctrl+T")
    person.press("F5")
    person.sees("Done")
    assert person.state["charged"] == 55 and "The graph is sound" in words_in(space.problems_panel)
