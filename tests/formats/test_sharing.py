"""A thread goes through a file as it was, but for its secrets."""

import gzip
import json
from base64 import b64decode, b64encode
from contextlib import closing
from pathlib import Path

import pytest

from studio.project.project import find_project
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.housekeeping import snapshot
from studio.runner.sharing.opening import ThreadFile
from studio.runner.sharing.secret_texts import SecretTexts
from studio.runner.store.memory import Memory
from tests.command import call_command
from tests.formats.browsing import browse
from tests.formats.remake import THREAD, THREAD_FILE, write_project
from tests.projects import write_graph

IN_ENV, IN_ENVIRONMENT, UNDER_KEY = "plum-7Qw9/zebra+tango-ocean", "violet harbour lantern", "quince4711"
SHAPED = "sk-" + "a1B2" * 8
LEAKY = """
import gzip
from langchain_core.language_models.fake_chat_models import FakeListChatModel

KEY, PADDING = os.environ["SERVICE_API_KEY"], "A line of no interest.\\n" * 60

class Leaky(State, total=False):
    text: str
    login: dict

def half(state, runtime):
    print("logging in with", state["login"]["password"], "from", os.path.expanduser("~/work"))
    runtime.store.put(("keys",), "one", {"note": KEY, "api_key": "short"})
    return {"text": PADDING + KEY[:6], "value": {KEY: 1, 2: (KEY.encode(), gzip.compress(KEY.encode()))}}

def rest(state):
    FakeListChatModel(responses=["sk-" + "a1B2" * 8]).invoke([("system", PADDING + KEY), ("user", "hello")])
    return {"text": state["text"] + KEY[6:] + " and on", "log": [PADDING, os.environ["OTHER_TOKEN"]]}

def fan(state):
    return [Send("inner", state), Send("inner", {**state, "log": [*state["log"], KEY]})]

class Log(TypedDict):
    log: Annotated[list, operator.add]

def ask(state):
    raise ValueError(f"{interrupt({'use': KEY})} was refused")

inner = StateGraph(Leaky, output_schema=Log).add_node("note", logs(KEY)).add_edge(START, "note").compile()
builder = StateGraph(Leaky).add_sequence([half, rest]).add_edge(START, "half").add_node("inner", inner)
graph = builder.add_conditional_edges("rest", fan).add_node(ask).add_edge("inner", "ask").compile()
"""


@pytest.fixture
def stepgraph(capfd):
    def run(*arguments, status=0):
        done = call_command(capfd, *arguments, "--json")
        assert done.returncode == status, done
        return done.json

    return run


def browse_file(path):
    with closing(ThreadFile(path)) as file, closing(Catalogue(file.history)) as catalogue:
        return browse(catalogue, file.thread), catalogue.thread(file.thread).title


def test_no_secret_travels_and_all_else_does(stepgraph, tmp_path, monkeypatch):
    graph, file = write_graph(tmp_path / "project", LEAKY), tmp_path / "leaky.stepgraph"
    graph.with_name(".env").write_text(f"SERVICE_API_KEY={IN_ENV}\nREGION=europe-west\n")
    monkeypatch.setenv("OTHER_TOKEN", IN_ENVIRONMENT)
    given = {"text": f"{'europe-west ' * 5}is {IN_ENV}", "login": {"user": "ada", "password": UNDER_KEY}}
    stepgraph("run", graph, "--thread", "t", "--input", json.dumps(given))
    stepgraph("run", graph, "--thread", "t", "--resume", json.dumps(UNDER_KEY), status=1)

    assert stepgraph("share", graph, "-o", file)["removed"] == [
        "Text shaped like a key",
        "The path of the home folder",
        "The value of OTHER_TOKEN",
        "The value of SERVICE_API_KEY",
        "Values under “api_key”",
        "Values under “password”",
    ]
    after, title = browse_file(file)
    assert title == f"{'europe-west ' * 5}is [hidden]"
    everything = json.dumps(after) + gzip.decompress(file.read_bytes()).decode()
    for secret in (IN_ENV[:8], IN_ENV[6:], IN_ENVIRONMENT, UNDER_KEY, SHAPED, "short", str(tmp_path)):
        assert secret not in everything
    [(_, pair)] = [each for each in list(after.values())[-2]["values"]["value"]["v"] if each[0] == 2]
    assert [b64decode(each["v"]) for each in pair["v"]] == [b"[removed]"] * 2

    with closing(Catalogue(find_project(graph).history)) as catalogue:
        expected = json.dumps(browse(catalogue, "t"))
        [(_, stored)] = [
            each for each in list(json.loads(expected).values())[-2]["values"]["value"]["v"] if each[0] == 2
        ]
    for each in stored["v"]:
        expected = expected.replace(each["v"], b64encode(b"[removed]").decode())
    for secret in (IN_ENV, IN_ENVIRONMENT, UNDER_KEY, SHAPED, "short"):
        expected = expected.replace(secret, "[removed]")
    for folder, mark in ((graph.parent / "x", "x"), (Path.home() / "work", str(Path("~/work")))):
        expected = expected.replace(json.dumps(str(folder))[1:-1].removesuffix("x"), json.dumps(mark)[1:-1].strip("x"))
    assert after == json.loads(expected)


def test_a_file_goes_through_either_database_unchanged(stepgraph, history_url, tmp_path, monkeypatch):
    project, again = write_project(tmp_path / "project"), tmp_path / "again.stepgraph"
    monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
    assert [stepgraph("import", project, THREAD_FILE)["thread"] for _ in range(2)] == [THREAD, THREAD]
    stepgraph("share", project, "--thread", THREAD, "-o", again)
    assert browse_file(again) == browse_file(THREAD_FILE)
    assert stepgraph("history", again) == stepgraph("history", project, "--thread", THREAD)
    with closing(Catalogue(history_url)) as catalogue:
        assert Memory(catalogue.history).items() == []
        unfilled = {table for table, rows in snapshot(catalogue.history, THREAD).items() if not rows}
        # A new table of a thread's must be given a place in the file, or a reason here to stay behind.
        assert unfilled == {"studio_thread_metadata"}
        catalogue.history.write([("DELETE FROM stepgraph_checkpoints WHERE ns <> ''", ())])
    assert stepgraph("import", project, THREAD_FILE)["thread"] == f"{THREAD}-2"


def test_wrong_calls_write_nothing(stepgraph, tmp_path):
    project = write_project(tmp_path / "project")
    stepgraph("share", project, "-o", tmp_path / "a.stepgraph", status=2)
    stepgraph("import", project, THREAD_FILE, "--graph", "other", status=2)
    stepgraph("import", project, THREAD_FILE)
    stepgraph("share", project, "-o", project / "graph.py", status=2)
    stepgraph("share", project, "--thread", "none", "-o", tmp_path / "a.stepgraph", status=1)
    stepgraph("share", project, "-o", tmp_path / "absent" / "a.stepgraph", status=1)
    assert [each.name for each in tmp_path.iterdir()] == ["project"]


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("postgresql://ada:hunter2@db/app", "postgresql://ada:[removed]@db/app"),
        ('{"api_key": "abc", "city": "Oslo"}', '{"api_key": "[removed]", "city": "Oslo"}'),
        ("Client(password='it is mine')", "Client(password='[removed]')"),
        ("GET /v1?access_token=abcd1234efgh&page=2", "GET /v1?access_token=[removed]&page=2"),
        ("Authorization: Bearer abcdef123456ghij", "Authorization: Bearer [removed]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- end", "[removed] end"),
        (f"id {'AKIA' + 'B' * 16}, {'ghp_' + 'c' * 36}", "id [removed], [removed]"),
        pytest.param(f"eyJ{'a' * 30}.eyJ{'b' * 3_000}.{'c' * 40} end", "[removed] end", id="a long JWT"),
        ("?q=plum-7Qw9%2Fzebra%2Btango-ocean", "?q=[removed]"),
        (b64encode(f"me:{IN_ENV}".encode()).decode(), "bWU6[removed]"),
        ("cut plum-7Qw9/ze… short", "cut [removed]… short"),
        ("the password is swordfish42", "the password is [removed]"),
        ("/home/ada/notes, not /home/adam", "~/notes, not /home/adam"),
        *[
            (text, text)
            for text in ("api_key=os.environ[name]", "Basic understanding", "task-management-for-all-teams-2")
        ],
    ],
)
def test_secrets_in_text(text, cleaned):
    variables = {"OPENAI_KEY": IN_ENV, "DATABASE_URL": "postgresql://ada:swordfish42@db/app"}
    texts = SecretTexts([variables], Path("/home/ada"))
    # Long texts are searched in blocks, and these lie across the ends of one.
    for before in ("", " " * 1_995, " " * 2_790):
        assert texts.cleaned(before + text) == before + cleaned


def test_a_subgraph_that_was_saved_before_its_caller_can_be_shared(stepgraph, tmp_path):
    project, again = write_project(tmp_path / "project"), tmp_path / "again.stepgraph"
    stepgraph("import", project, THREAD_FILE)
    with closing(Catalogue(find_project(project).history)) as catalogue:
        catalogue.history.write([("UPDATE stepgraph_checkpoints SET serial = serial + 1000 WHERE ns = ''", ())])
    stepgraph("share", project, "-o", again)
    assert browse_file(again) == browse_file(THREAD_FILE)


def test_a_long_list_is_scrubbed_wherever_it_grows_or_changes(stepgraph, tmp_path):
    code = f"""
        def swap(state):
            return {{"value": [*state["value"][:20], "{SHAPED}", *state["value"][21:]]}}

        def grow(state):
            return {{"value": [*state["value"], "last", "and {SHAPED}"]}}

        graph = chain(fill=lambda state: {{"value": ["word"] * 40}}, idle=None, swap=swap, grow=grow).compile()
        """
    graph, file = write_graph(tmp_path / "project", code), tmp_path / "long.stepgraph"
    thread = stepgraph("run", graph)["thread"]
    stepgraph("share", graph, "-o", file)
    history = json.dumps(stepgraph("history", graph, "--thread", thread))
    assert stepgraph("history", file) == json.loads(history.replace(SHAPED, "[removed]"))
    assert SHAPED in history and SHAPED.encode() not in gzip.decompress(file.read_bytes())
