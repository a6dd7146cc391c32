"""Interrupts, breakpoints, edits and time travel."""

from pydantic import BaseModel

from tests.parity.sides import END, START, THREAD, logs, outcome, parity


def three(lg):
    return lg.chain(a=logs("a"), b=logs("b"), c=logs("c"))


def before(graph, node):
    return next(each.config for each in graph.get_state_history(THREAD) if each.next == (node,))


def outline(lg, graph):
    return [(each["values"], each["next"], each["metadata"]) for each in lg.history(graph)]


@parity
def test_interrupt(lg):
    return lg.everything(lg.chain(a=logs("a"), b=lg.asks("why"), c=logs("c")), {}, None, lg.Command(resume="so"))


@parity
def test_interrupt_without_a_checkpointer(lg):
    return lg.invoke(lg.chain(a=logs("a"), b=lg.asks("why")).compile(), {})


@parity
def test_several_interrupts_in_one_node(lg):
    graph = lg.saved(lg.chain(a=lambda state: {"log": [lg.interrupt(1), lg.interrupt(2), lg.interrupt(3)]}))
    inputs = {}, lg.Command(resume="x"), lg.Command(resume={"key": "y"}), lg.Command(resume=[0])
    return [(lg.stream(graph, input), lg.state(graph).interrupts) for input in inputs]


@parity
def test_interrupts_in_parallel_tasks(lg):
    graph = lg.saved(lg.fan(a=lg.asks("a"), b=lg.asks("b"), c=logs("c")))
    halted = lg.invoke(graph, {})
    asked = sorted(halted.pop("__interrupt__"), key=lambda each: each.value)
    waiting = lg.state(graph)
    answers = {each.id: each.value.upper() for each in asked}
    return halted, asked, waiting, lg.invoke(graph, lg.Command(resume=answers)), lg.history(graph)


@parity
def test_one_answer_for_two_questions(lg):
    graph = lg.saved(lg.fan(a=lg.asks("a"), b=lg.asks("b")))
    lg.invoke(graph, {})
    return isinstance(outcome(lg.invoke, graph, lg.Command(resume="yes")), RuntimeError), lg.state(graph).next


@parity
def test_interrupt_in_a_router(lg):
    builder = (
        lg.chain(a=logs("a")).add_node("b", logs("b")).add_conditional_edges("a", lambda state: lg.interrupt("to"))
    )
    graph = lg.saved(builder)
    return lg.stream(graph, {}), lg.state(graph), lg.invoke(graph, lg.Command(resume="b")), lg.history(graph)


@parity
def test_response_schema(lg):
    class Verdict(BaseModel):
        score: int

    graph = lg.saved(lg.chain(a=lambda state: {"value": lg.interrupt("rate", response_schema=Verdict).score}))
    inputs = {}, lg.Command(resume={"score": "high"}), lg.Command(resume={"score": "3"})
    return [outcome(lg.invoke, graph, input) for input in inputs]


@parity
def test_new_input_abandons_a_question(lg):
    return lg.everything(lg.chain(a=logs("a"), b=lg.asks("why")), {}, {"value": 2}, lg.Command(resume=1))


@parity
def test_answer_with_an_update_and_a_goto(lg):
    graph = lg.saved(lg.chain(b=lambda state: {"log": [lg.interrupt("why"), state["value"]]}).add_node("c", logs("c")))
    lg.invoke(graph, {"value": 1})
    return lg.invoke(graph, lg.Command(resume="so", update={"value": 2}, goto="c"))


@parity
def test_breakpoints(lg):
    return lg.everything(three(lg), {}, None, None, None, interrupt_before=["a"], interrupt_after=["b", "c"])


@parity
def test_breakpoints_everywhere(lg):
    return [lg.everything(three(lg), {}, None, None, **{when: "*"}) for when in ("interrupt_before", "interrupt_after")]


@parity
def test_breakpoints_for_one_call(lg):
    graph = lg.saved(three(lg), interrupt_before=["b"])
    return lg.invoke(graph, {}, interrupt_before=["c"]), lg.invoke(graph, {}, interrupt_before=[])


@parity
def test_answer_given_at_a_breakpoint(lg):
    graph = lg.saved(lg.chain(a=lg.asks("a"), b=lg.asks("b")), interrupt_before=["a"])
    return lg.invoke(graph, {}), lg.invoke(graph, lg.Command(resume="early"))


@parity
def test_edit_at_a_breakpoint(lg):
    graph = lg.saved(three(lg), interrupt_before=["b"])
    lg.invoke(graph, {})
    return lg.update(graph, {"log": ["edit"]}), lg.state(graph), lg.invoke(graph, None), lg.history(graph)


@parity
def test_edit_makes_a_router_choose_again(lg):
    builder = lg.chain(a=logs("a")).add_node("b", logs("b")).add_node("c", logs("c"))
    graph = lg.saved(builder.add_conditional_edges("a", lambda state: state["value"]), interrupt_after=["a"])
    lg.invoke(graph, {"value": "b"})
    lg.update(graph, {"value": "c"})
    return lg.state(graph).next, lg.invoke(graph, None)


@parity
def test_edit_as_a_node(lg):
    seen = []
    for node, values in [
        ("a", {"value": 1}),
        ("b", {"log": ["mine"]}),
        ("c", None),
        (START, {"value": 1}),
        (END, None),
    ]:
        graph = lg.saved(lg.chain(a=logs("a"), b=lg.asks("why"), c=logs("c")))
        lg.invoke(graph, {})
        lg.update(graph, values, as_node=node)
        seen.append((lg.state(graph), lg.invoke(graph, None), outline(lg, graph)))
    return seen


@parity
def test_edit_of_an_empty_thread(lg):
    seen = []
    for node in (None, "a", START, "__input__"):
        graph = lg.saved(three(lg))
        lg.update(graph, {"log": ["seed"]}, as_node=node)
        seen.append((outline(lg, graph), lg.invoke(graph, None)))
    return seen


@parity
def test_edit_of_a_finished_thread(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {})
    lg.update(graph, {"value": 1})
    return lg.state(graph), lg.invoke(graph, None), outcome(lg.update, graph, {}, as_node="nobody")


@parity
def test_bulk_update(lg):
    graph = lg.saved(lg.fan(a=logs("a"), b=logs("b")).add_node("c", logs("c")).add_edge(["a", "b"], "c"))
    both = [lg.StateUpdate({"log": ["A"]}, "a"), lg.StateUpdate({"log": ["B"]}, "b")]
    steps = [[lg.StateUpdate({"value": 1}, "__input__")], [lg.StateUpdate({"value": 1}, START)], both]
    lg.call(graph, "bulk_update_state", THREAD, steps)
    empty = [outcome(lg.call, graph, "bulk_update_state", THREAD, nothing) for nothing in ([], [[]])]
    return outline(lg, graph), lg.invoke(graph, None), empty


@parity
def test_replay(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {})
    return lg.stream(graph, None, before(graph, "b"), stream_mode=["values", "updates"]), lg.history(graph)


@parity
def test_replay_asks_again(lg):
    graph = lg.saved(lg.chain(a=logs("a"), b=lg.asks("why")))
    lg.invoke(graph, {})
    lg.invoke(graph, lg.Command(resume=1))
    return lg.invoke(graph, None, before(graph, "b")), lg.invoke(graph, lg.Command(resume=2)), outline(lg, graph)


@parity
def test_fork(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {})
    fork = lg.update(graph, {"log": ["fork"]}, before(graph, "b"))
    return lg.invoke(graph, None, fork), lg.invoke(graph, {"value": 1}, before(graph, "a")), lg.history(graph)


@parity
def test_copy_of_a_checkpoint(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {})
    return lg.invoke(graph, None, lg.update(graph, None, before(graph, "b"), as_node="__copy__")), outline(lg, graph)


@parity
def test_history_options(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {}, {"configurable": {"thread_id": "t", "user": "ann"}, "metadata": {"turn": 1}})
    middle = before(graph, "b")
    options = [{"limit": 2}, {"before": middle}, {"filter": {"source": "input"}}, {"filter": {"turn": 1}, "limit": 1}]
    return [lg.history(graph, **each) for each in options], lg.history(graph, middle), lg.state(graph, middle)


@parity
def test_going_back_to_an_earlier_end(lg):
    graph = lg.saved(three(lg))
    lg.invoke(graph, {})
    end = graph.get_state(THREAD).config
    lg.invoke(graph, {})
    return lg.invoke(graph, None, end), outline(lg, graph)


@parity
def test_new_input_drops_a_finished_sibling(lg):
    graph = lg.saved(lg.fan(a=lg.asks("a"), b=logs("b")))
    return [lg.invoke(graph, input) for input in ({}, {"value": 1})], outline(lg, graph)
