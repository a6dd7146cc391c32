import json
import socket
import venv
from itertools import count
from pathlib import Path

from engine.worker.protocol.inquiries import Answer, Listen
from engine.worker.protocol.running import Printed, RunEnded, StartRun
from tests.projects import line_of, write_graph

GRAPH = """
    def double(state):
        print("Doubling")
        twice = state["value"] * 2
        return {"value": twice}

    graph = chain(double=double).compile()
    """


class Client:
    """As much of the Debug Adapter Protocol as it takes to stop at a line."""

    def __init__(self, stream):
        self._stream, self._numbers = stream, count(1)

    def send(self, command, **arguments):
        request = {"seq": next(self._numbers), "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()
        self._stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._stream.flush()

    def until(self, name):
        while True:
            size = int(self._stream.readline().partition(b":")[2])
            self._stream.readline()
            message = json.loads(self._stream.read(size))
            if name in (message.get("event"), message.get("command")):
                assert message.get("success", True), message
                return message.get("body")

    def call(self, command, **arguments):
        self.send(command, **arguments)
        return self.until(command)


def listen(runner):
    runner.ask(Listen(), lambda answer: None)
    return runner.until(Answer)


def test_a_debugpy_client_stops_at_a_line_of_a_node(load, tmp_path):
    file = write_graph(tmp_path, GRAPH)
    runner, line = load(file), line_of(file, 'return {"value": twice}')
    listening = listen(runner)
    assert listening.host == "127.0.0.1" and listen(runner) == listening
    with socket.create_connection(("127.0.0.1", listening.port), 40) as link, link.makefile("rwb") as stream:
        client = Client(stream)
        client.call("initialize", adapterID="test", pathFormat="path", linesStartAt1=True)
        client.send("attach", justMyCode=True)
        client.until("initialized")
        client.call("setBreakpoints", source={"path": str(file)}, breakpoints=[{"line": line}])
        client.call("configurationDone")
        runner.submit(StartRun("t", [{"value": 21}]))
        runner.until(Printed)
        thread = client.until("stopped")["threadId"]
        frame = client.call("stackTrace", threadId=thread)["stackFrames"][0]
        assert (frame["name"], frame["line"]) == ("double", line)
        assert client.call("evaluate", expression="twice", frameId=frame["id"])["result"] == "42"
        client.call("continue", threadId=thread)
        assert (runner.until(RunEnded).status, runner.values["value"]) == ("done", 42)
        client.call("disconnect")


def test_an_interpreter_without_debugpy_says_how_to_get_it(load, tmp_path):
    builder = venv.EnvBuilder()
    builder.create(tmp_path / "bare")
    python = builder.ensure_directories(tmp_path / "bare").env_exe
    runner = load(write_graph(tmp_path / "project", GRAPH), python=Path(python))
    assert listen(runner).reason.endswith(f"has no debugpy. Install it with: {python} -m pip install debugpy")
