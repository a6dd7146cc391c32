"""The file itself: shared, interrupted, damaged, or not ours."""

import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from random import Random

import pytest
from langgraph.checkpoint.sqlite import SqliteSaver as LangGraphSaver
from langgraph.graph import StateGraph as LangGraphBuilder

from engine.checkpoint.history import History, open_history
from engine.checkpoint.sqlite import SqliteSaver
from engine.errors import HistoryError
from tests.engine.checkpoint.graphs import State, chain, loop, python, saver_at, thread

COUNTING = """if True:
    import sys
    from tests.engine.checkpoint.graphs import loop, saver_at, thread

    def node(state):
        print(len(state["log"]), flush=True)
        return {"log": [len(state["log"])]}

    input()
    loop(node, int(sys.argv[3])).compile(saver_at(sys.argv[1])).invoke({}, thread(sys.argv[2]))
"""


def counter(saver, steps=5):
    return loop(lambda state: {"log": [len(state["log"])]}, steps).compile(saver)


@pytest.fixture
def connection(file):
    with closing(sqlite3.connect(file, timeout=0, check_same_thread=False)) as connection:
        yield connection


@pytest.fixture
def written(file):
    with SqliteSaver.from_conn_string(str(file)) as saver:
        counter(saver).invoke({}, thread())
    return file


class TestSharing:
    @pytest.mark.parametrize("sharing", ["a saver", "a connection", "a file"])
    def test_threads(self, sharing, file, connection):
        shared = SqliteSaver(connection)
        savers = {
            "a saver": lambda: shared,
            "a connection": lambda: SqliteSaver(connection),
            "a file": lambda: saver_at(file),
        }
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda name: counter(savers[sharing](), 40).invoke({}, thread(name)), range(8)))
        graph = counter(saver_at(file))
        assert [graph.get_state(thread(name)).values["log"] for name in range(8)] == [list(range(40))] * 8

    def test_processes_that_all_find_the_file_new(self, file):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
        processes = [python(COUNTING, file, name, 100, **pipes) for name in range(4)]
        for process in processes:
            process.stdin.write("\n")
            process.stdin.close()
        assert [process.wait() for process in processes] == [0] * 4
        graph = counter(saver_at(file))
        assert [graph.get_state(thread(name)).values["log"] for name in range(4)] == [list(range(100))] * 4

    def test_savers_take_turns_on_one_thread(self, file):
        one, other = counter(saver_at(file)), counter(saver_at(file))
        for graph in (one, other, one):
            graph.invoke({}, thread())
        assert other.get_state(thread()).values["log"] == list(range(15))

    def test_runs_at_once_on_one_thread_make_sound_branches(self, file):
        graph = counter(saver_at(file), 20)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: graph.invoke({}, thread()), range(4)))
        for snapshot in counter(saver_at(file)).get_state_history(thread()):
            assert snapshot.values["log"] == list(range(snapshot.values.get("count", 0)))


@pytest.mark.parametrize("steps_seen", [1, 300])
def test_killing_the_process_loses_no_committed_step(steps_seen, file):
    with python(COUNTING, file, "t", 10**6, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write("\n")
        process.stdin.flush()
        started = [process.stdout.readline() for _ in range(steps_seen + 1)]
        process.kill()
        started += process.stdout.readlines()
    saver = saver_at(file)
    log = counter(saver).get_state(thread()).values["log"]
    # A step starts only once the one before it is committed.
    assert len(log) in (len(started) - 1, len(started))
    assert saver.history.query("PRAGMA integrity_check") == [("ok",)]
    assert counter(saver, len(log) + 3).invoke(None, thread())["log"] == list(range(len(log) + 3))


class TestTheUsersConnection:
    def test_a_nodes_pending_rows_are_committed_with_its_step(self, connection, file):
        connection.execute("CREATE TABLE orders (id)")
        graph = chain(order=lambda state: {"value": connection.execute("INSERT INTO orders VALUES (1)").rowcount})
        graph.compile(SqliteSaver(connection)).invoke({}, thread())
        assert open_history(file).query("SELECT * FROM orders") == [(1,)]

    @pytest.mark.parametrize("pending", [[], [(1,)]])
    def test_a_failed_write_undoes_itself_and_nothing_else(self, pending, connection):
        history = History(connection)
        connection.execute("CREATE TABLE orders (id)")
        for row in pending:
            connection.execute("INSERT INTO orders VALUES (?)", row)
        with pytest.raises(HistoryError, match="nowhere"):
            history.write([("INSERT INTO orders VALUES (2)", ()), ("INSERT INTO nowhere VALUES (3)", ())])
        assert (history.query("SELECT * FROM orders"), connection.in_transaction) == (pending, bool(pending))

    def test_its_row_factory_stays(self, connection):
        connection.row_factory = sqlite3.Row
        counter(SqliteSaver(connection)).invoke({}, thread())
        assert connection.execute("SELECT 1 AS one").fetchone()["one"] == 1

    def test_one_that_is_bound_to_another_thread(self, file):
        with closing(sqlite3.connect(file)) as bound, ThreadPoolExecutor(1) as pool:
            error = pool.submit(counter(SqliteSaver(bound)).invoke, {}, thread()).exception()
        assert "check_same_thread=False" in str(error)

    def test_one_that_is_read_only_can_read(self, written):
        with closing(sqlite3.connect(f"{written.as_uri()}?mode=ro", uri=True)) as connection:
            graph = counter(SqliteSaver(connection))
            assert graph.get_state(thread()).values["count"] == 5
            with pytest.raises(HistoryError, match="readonly"):
                graph.invoke({}, thread())


class TestRefusals:
    def test_locked_and_then_free(self, written, connection):
        graph = counter(SqliteSaver(connection))
        with closing(sqlite3.connect(written)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert graph.get_state(thread()).values["count"] == 5
            with pytest.raises(HistoryError, match=r"locked\. Another connection"):
                graph.invoke({}, thread())
        assert graph.invoke({}, thread())["log"] == list(range(10))

    def test_full_and_then_given_room(self, connection):
        saver = SqliteSaver(connection)
        saver.setup()
        connection.execute("PRAGMA max_page_count = 10")
        with pytest.raises(HistoryError, match="full"):
            counter(saver, 500).invoke({}, thread())
        connection.execute("PRAGMA max_page_count = 10000")
        assert counter(saver, 500).invoke(None, thread())["log"] == list(range(500))

    def test_in_a_missing_folder(self, tmp_path):
        with pytest.raises(HistoryError, match=r"missing.*cannot be opened"):
            open_history(tmp_path / "missing" / "history.db")

    def test_not_a_database(self, file):
        file.write_text("Dear diary, " * 100)
        with pytest.raises(HistoryError, match=r"not a database\. Use another file"):
            open_history(file)
        assert file.read_text() == "Dear diary, " * 100

    def test_cut_short(self, written):
        written.write_bytes(written.read_bytes()[:9000])
        with pytest.raises(HistoryError, match="damaged"):
            counter(saver_at(written)).get_state(thread())

    def test_a_newer_format_is_left_untouched(self, written):
        open_history(written).write([("UPDATE stepgraph_history_format SET version = 2", ())])
        before = written.read_bytes()
        with pytest.raises(HistoryError, match=r"format 2.*Upgrade"):
            open_history(written)
        assert written.read_bytes() == before

    def test_langgraphs_own_format(self, file, connection):
        builder = LangGraphBuilder(State).add_node("a", lambda state: {}).set_entry_point("a")
        builder.compile(LangGraphSaver(connection)).invoke({}, thread())
        with pytest.raises(HistoryError, match="LangGraph's own format"):
            open_history(file)

    @pytest.mark.parametrize(
        "damage",
        [
            "DELETE FROM stepgraph_history_format",
            "DELETE FROM stepgraph_checkpoints WHERE serial = 4",
            "UPDATE stepgraph_checkpoints SET parent = id WHERE serial = 4",
            "UPDATE stepgraph_checkpoints SET body = substr(body, 1, 20) WHERE serial = 4",
            "UPDATE stepgraph_checkpoints SET body = x'789c00' WHERE serial = 4",
            "UPDATE stepgraph_checkpoints SET body = 5 WHERE serial = 4",
            "UPDATE stepgraph_checkpoints SET body = CAST('[null,0,\"loop\",[]]' AS BLOB) WHERE serial = 4",
            'UPDATE stepgraph_checkpoints SET body = CAST(\'[["=",1],0,"loop",[]]\' AS BLOB) WHERE serial = 7',
        ],
    )
    def test_damaged_rows(self, damage, written):
        open_history(written).write([(damage, ())])
        with pytest.raises(HistoryError, match="damaged"):
            counter(saver_at(written)).get_state(thread())

    def test_any_changed_letter_is_read_or_refused(self, written):
        history, random = open_history(written), Random(0)
        rows = history.query("SELECT body, serial FROM stepgraph_checkpoints")
        setting = "UPDATE stepgraph_checkpoints SET body = ? WHERE serial = ?"
        graph = counter(saver_at(written))
        for _ in range(400):
            body, serial = random.choice(rows)
            place = random.randrange(len(body))
            history.write([(setting, (body[:place] + bytes([random.choice(b'09,"[]{k')]) + body[place + 1 :], serial))])
            with suppress(HistoryError):
                list(graph.get_state_history(thread()))
            history.write([(setting, (body, serial))])
        assert graph.get_state(thread()).values["log"] == list(range(5))
