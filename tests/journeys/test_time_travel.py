from engine.worker.protocol.running import EditState
from tests.projects import write_graph

REMEMBERING = """
    from langgraph.config import get_store

    class Inner(State):
        memory: Annotated[list, operator.add]

    def remember(state):
        return {"memory": ["turn"]}

    def note(state):
        store = get_store()
        count = len(store.search(("notes",)))
        store.put(("notes",), f"old {count}", {})
        return {"value": [len(state["memory"]), [item.key for item in store.search(("notes",))]]}

    inner = StateGraph(Inner).add_sequence([remember, note]).add_edge(START, "remember").compile(checkpointer=True)
    graph = chain(sub=inner, z=None).compile()
    """
TALKING = """
    import uuid
    from langgraph.graph import MessagesState

    class Talk(MessagesState):
        word: str

    def greet(state):
        return {"messages": [("ai", f"hello {uuid.uuid4()}")]}

    def echo(state):
        return {"messages": [("ai", state["word"])]}

    graph = StateGraph(Talk).add_sequence([greet, echo]).add_edge(START, "greet").compile()
    """


def step_before(person, node, which=0):
    steps = person.space.session.thread_on_show.steps.values()
    return [step for step in steps if [route.target for route in step.next] == [node]][which]


def until_done(person, act):
    runs = len(person.space.session.runs)
    act()
    person.wait_until(lambda: len(person.space.session.runs) > runs and person.status == "Done")


def run(person, input):
    until_done(person, lambda: person.space.stepping.run_value(input))


def rewrite(person, file, old, new):
    runner = person.space.session.runner
    version = runner.loaded.code_version
    file.write_text(file.read_text().replace(old, new))
    person.wait_until(lambda: runner.loaded.code_version != version)
    person.wait_for_graph()


def compare_with(person, text):
    person.choose("Compare")
    person.pick(text)
    return person.space.compare


def differences(panel):
    items = map(panel.differences.topLevelItem, range(panel.differences.topLevelItemCount()))
    return [tuple(item.text(column) for column in range(3)) for item in items]


def test_a_replay_inside_a_subgraph_uses_todays_code_and_the_memory_of_then(person, tmp_path):
    file = write_graph(tmp_path, REMEMBERING)
    person.start(file)
    run(person, {})
    run(person, {})
    thread, end_of_main = person.space.session.thread_on_show, person.space.session.step
    assert person.state["value"] == [2, ["old 0", "old 1"]]
    before = {id: thread.values(step) for id, step in thread.steps.items()}

    rewrite(person, file, "old {", "new {")
    person.click_step(step_before(person, "sub"))
    person.press("F11")
    person.press("Right")
    assert person.space.session.step is step_before(person, "note")
    until_done(person, lambda: person.press("Ctrl+F5"))
    assert person.state["value"] == [1, ["new 0"]]
    assert {id: thread.values(thread.steps[id]) for id in before} == before

    person.click_step(end_of_main)
    run(person, {})
    assert person.state["value"] == [3, ["old 0", "old 1", "new 2"]]
    assert thread.name_of(person.space.session.step.branch) == "main"


def test_an_edit_inside_a_subgraph_forks_the_whole_thread(person, tmp_path):
    person.start(write_graph(tmp_path, REMEMBERING))
    run(person, {})
    session, end_of_main = person.space.session, person.space.session.step
    person.click_step(step_before(person, "sub"))
    person.press("F11")
    person.press("Right")
    session.submit(EditState(session.thread_on_show.id, {"memory": [1, 2, 3]}, session.step.id, session.step.ns))
    person.sees("Paused before note")
    until_done(person, lambda: person.press("F5"))
    assert person.state["value"] == [3, ["old 0"]] and session.step.branch is not end_of_main.branch
    person.click_step(end_of_main)
    assert person.state["value"] == [1, ["old 0"]]


def test_a_branch_keeps_its_name(person, tmp_path):
    file = write_graph(tmp_path, TALKING)
    person.start(file)
    run(person, {"word": "one"})
    person.click_step(step_before(person, "echo"))
    until_done(person, lambda: person.press("Ctrl+F5"))
    person.choose("Name the branch")
    assert person.space.timeline.name_field.text() == "fork 1"
    person.type_into(person.space.timeline.name_field, "second try")
    person.press("Return")

    person.restart(file)
    person.click_step(step_before(person, "greet"))
    assert "second try" in compare_with(person, "second").differences.headerItem().text(2)


def test_branches_are_compared_from_their_first_difference(person, tmp_path):
    file = write_graph(tmp_path, TALKING)
    person.start(file)
    run(person, {"word": "one"})
    person.click_step(step_before(person, "greet"))
    until_done(person, lambda: person.press("Ctrl+F5"))
    panel = compare_with(person, "main")
    assert panel.isVisible() and panel.verdict.text().startswith("No difference")
    person.click(panel.close_button)

    rewrite(person, file, 'state["word"]', 'state["word"].upper()')
    person.click_step(step_before(person, "greet"))
    until_done(person, lambda: person.press("Ctrl+F5"))
    compare_with(person, "main")
    assert panel.verdict.text() == "First difference at step 3"
    assert differences(panel) == [("messages[1].content", '"ONE"', '"one"')]
    person.press("Up")
    assert differences(panel) == [("The values are the same.", "", "")]


def test_threads_and_single_steps_are_compared(person, tmp_path):
    person.start(write_graph(tmp_path, TALKING))
    run(person, {"word": "one"})
    person.press("Ctrl+T")
    run(person, {"word": "two"})
    panel = compare_with(person, "one")
    assert panel.verdict.text() == "First difference at step 0"
    assert differences(panel) == [("word", '"two"', '"one"')]

    compare_with(person, "The step")
    person.click(person.space.toolbar.buttons["back"])
    assert differences(panel) == [("messages[1]", "two", "absent")]
    person.click_row(person.space.sidebar.threads.list, 1)
    assert [place for place, *_ in differences(panel)] == ["messages[1].content", "word"]


def test_a_thread_of_older_code_says_so_and_draws_its_own_graph(person, tmp_path):
    file = write_graph(tmp_path, "graph = chain(a=None, b=None).compile()")
    person.start(file)
    run(person, {})
    timeline = person.space.timeline
    assert not timeline.old_code.isVisible()
    rewrite(person, file, "b=None", "b=None  ")
    assert timeline.old_code.isVisible() and not timeline.own_graph.isVisible()

    rewrite(person, file, "b=None", "b=None, c=None")
    assert "c" in person.nodes
    person.click(timeline.own_graph)
    person.press("Left")
    assert "c" not in person.nodes and not person.space.stage.is_editable
    person.click(person.space.stage.notices.button)
    assert "c" in person.nodes


def test_what_cannot_be_stored_is_described_and_a_fork_that_needs_it_is_refused(person, tmp_path):
    code = """
        import sqlite3
        graph = chain(
            connect=lambda state: {"value": sqlite3.connect(":memory:")},
            ask=lambda state: {"log": [interrupt("Go on?")]},
            use=lambda state: {"log": list(state["value"].execute("SELECT 42").fetchone())},
        ).compile()
        """
    person.start(write_graph(tmp_path, code))
    for status in ("Paused before connect", "Paused before ask", "Waiting for your answer in ask"):
        person.press("F10")
        person.sees(status)
    rows = {row.label: row.summary(80) for row in person.space.state.tree.view.rows.root.children}
    assert "sqlite3.Connection" in rows["value"]
    [(_, question)] = person.space.session.moment.questions
    until_done(person, lambda: person.space.stepping.answer(question.id, "yes"))
    assert person.state["log"] == ["yes", 42]

    person.click_step(step_before(person, "use"))
    person.press("Ctrl+F5")
    person.wait_until(lambda: person.notice)
    assert "'value'" in person.notice and "sqlite3.Connection, which was not stored" in person.notice
    assert len(person.space.session.thread_on_show.branches[""]) == 1

    person.click_step(step_before(person, "connect"))
    person.press("Ctrl+F5")
    person.sees("Waiting for your answer in ask")
