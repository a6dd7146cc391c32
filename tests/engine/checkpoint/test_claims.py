import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from threading import Barrier

import pytest

from engine.checkpoint.claims import Claims
from engine.checkpoint.history import open_history
from engine.errors import ClaimLostError, ThreadBusyError
from tests.engine.checkpoint.graphs import chain, python, saver_at, thread


@pytest.fixture
def history(history_url):
    return open_history(history_url)


@pytest.fixture
def holder(history_url):
    """Makes holders, each with its own connection."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(closing(Claims(open_history(history_url), **options)))


def let_time_pass(history):
    history.write([("UPDATE stepgraph_claims SET lapses = lapses - 3600", ())])


def test_of_many_who_ask_at_once_one_gets_each_thread(holder):
    holders, together, threads = [holder() for _ in range(4)], Barrier(4), [str(number) for number in range(50)]

    def grab(claims):
        together.wait()
        taken = []
        for name in threads:
            with suppress(ThreadBusyError):
                taken.append(claims.take(name) and name)
        return taken

    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(grab, holders))
    assert sorted(name for share in shares for name in share) == sorted(threads)
    assert holders[0].elsewhere().keys() == {*threads} - {*shares[0]}
    for claims in holders[1:]:
        claims.close()
    assert holders[0].elsewhere() == {}


def test_a_sleeper_cannot_write_past_its_successor_even_once_that_has_gone(history, history_url, holder):
    sleeper, successor, saver = holder(), holder(), saver_at(history_url)

    def sleep(state):
        with pytest.raises(ThreadBusyError, match=r"'t' is being run by process \d+ on "):
            successor.take("t")
        let_time_pass(history)
        successor.take("t")
        sleeper.release("t")
        assert sleeper.holder_of("t")
        successor.release("t")
        return {"log": ["too late"]}

    graph = chain(first=lambda state: {"log": ["in time"]}, sleep=sleep).compile(saver)
    with saver.history.fenced("t", sleeper.take("t")), pytest.raises(ClaimLostError, match="took over the thread 't'"):
        graph.invoke({}, thread())
    state = graph.get_state(thread())
    assert (state.values["log"], state.next, state.tasks[0].error) == (["in time"], ("sleep",), None)


def test_a_lapsed_claim_that_nobody_took_is_renewed(history, holder):
    token, other = holder(lease_seconds=0.5).take("t"), holder()
    let_time_pass(history)
    with history.fenced("t", token):
        history.write_to("t", [])
    while not other.holder_of("t"):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="There a claim is left to lapse.")
def test_a_killed_process_gives_way_at_once_and_another_machines_when_it_lapses(history, history_url, holder):
    script = """
import sys
from engine.checkpoint.claims import Claims
from engine.checkpoint.history import open_history
claims = Claims(open_history(sys.argv[1]))
print(claims.take("near"), claims.take("far"), flush=True)
input()
"""
    claims = holder()
    with python(script, history_url, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert claims.holder_of("near").pid == process.pid
        process.kill()
    history.write([("UPDATE stepgraph_claims SET host = 'another' WHERE thread = 'far'", ())])
    assert list(claims.elsewhere()) == ["far"] and claims.take("near")
    with pytest.raises(ThreadBusyError, match="on another"):
        claims.take("far")
    let_time_pass(history)
    assert claims.take("far")


@pytest.mark.parametrize("is_fork", [False, True])
def test_of_two_programs_with_no_claim_the_overtaken_one_is_told(history_url, is_fork):
    other = chain(other=lambda state: {"log": ["other"]}).compile(saver_at(history_url))

    def slow(state):
        if state["value"]:
            other.invoke({}, thread())
        return {"log": ["slow"]}

    graph = chain(slow=slow).compile(saver_at(history_url))
    graph.invoke({"value": False}, thread())
    start = graph.get_state(thread()).config
    other.invoke({}, thread())
    start = start if is_fork else thread()
    with pytest.raises(ClaimLostError, match="went on with the thread 't' during this run"):
        graph.invoke({"value": True}, start)
    assert other.get_state(thread()).values["log"] == ["slow", *["other"] * (2 - is_fork)]
    assert graph.invoke({"value": False}, start)["log"][-1] == "slow"


def test_one_saver_may_edit_a_thread_that_it_is_streaming(history_url):
    graph = chain(one=lambda state: {"log": [1]}, two=lambda state: {"log": [2]}).compile(saver_at(history_url))
    for _ in graph.stream({}, thread()):
        graph.update_state(thread(), {"value": "seen"}, as_node="one")
    assert graph.get_state(thread()).values == {"log": [1, 2], "value": "seen"}
