"""What the server turns away, and the words in which it does."""

import subprocess
import sys
from http.client import HTTPConnection

import httpx
import pytest

from studio.server.endpoints import DEEPEST_BODY, LARGEST_BODY
from tests.command import command_line
from tests.projects import write_graph
from tests.serving import KEY, Server, write_project

WITH_KEY = {"x-api-key": KEY}


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server.url) as client:
        yield client


def test_every_request_needs_the_key(http):
    for headers in ({}, {"x-api-key": KEY[:-1]}, {"x-api-key": "clé".encode()}):
        assert {http.get(path, headers=headers).status_code for path in ("/ok", "/nowhere")} == {401}
    assert http.get("/ok", headers={"authorization": f"Bearer {KEY}"}).json() == {"ok": True}


def test_only_the_web_origins_that_were_allowed_may_call(http):
    for origin in ("http://localhost:3001", "null"):
        assert http.get("/ok", headers={**WITH_KEY, "origin": origin}).status_code == 403
    page = {"origin": "http://localhost:3000"}
    asked = http.options("/threads", headers={**page, "access-control-request-method": "POST"})
    assert asked.headers["access-control-allow-origin"] == page["origin"]
    assert [http.get("/ok", headers=page | key).status_code for key in ({}, WITH_KEY)] == [401, 200]


def test_a_body_has_limits(server, http):
    def post(content):
        return http.post("/threads", content=content, headers=WITH_KEY)

    def nested(levels):
        return '{"metadata":' + '{"a":' * (levels - 1) + "1" + "}" * levels

    assert post("\ufeff" + nested(DEEPEST_BODY)).status_code == 200
    assert all("nested too deeply" in post(nested(levels)).text for levels in (DEEPEST_BODY + 1, 100_000))
    assert {post(text).status_code for text in ("{", '{"metadata": {"a": NaN}}', b"\xff")} == {400}
    assert post(iter([b" " * (LARGEST_BODY + 1)])).status_code == 413
    announcing = HTTPConnection(server.url.removeprefix("http://"))
    announcing.request("POST", "/threads", headers={**WITH_KEY, "content-length": str(LARGEST_BODY + 1)})
    assert announcing.getresponse().status == 413
    announcing.close()


def test_what_is_not_supported_is_named(client):
    for call, words in [
        (lambda: client.crons.search(), "does not support POST /runs/crons/search"),
        (lambda: client.runs.create(None, "acting", webhook="/done"), "does not support 'webhook'"),
        (lambda: client.threads.create(ttl=5), "does not support 'ttl'"),
        (lambda: client.runs.create(None, "acting", stream_mode="value"), "stream_mode.0: Input should be 'values'"),
        (lambda: client.runs.create(None, "acting", context={"__pregel_frame": 1}), "the engine's own"),
        (lambda: client.runs.create(None, "acing"), "The graphs are acting, asking"),
        (lambda: client.runs.create("unknown", "acting"), "There is no thread 'unknown'"),
    ]:
        with pytest.raises(httpx.HTTPStatusError, match=words):
            call()


def test_it_does_not_start_without_the_manifests_auth_or_with_a_broken_graph(tmp_path):
    def serve(*options):
        command = command_line("serve", tmp_path, "--port", "0", *options)
        ended = subprocess.run(command, capture_output=True, text=True)
        assert ended.returncode == 1
        return ended.stderr

    write_project(tmp_path, auth={"path": "./auth.py:auth"})
    (tmp_path / "chat.py").write_text("\n1 / 0")
    assert 'does not support "auth"' in serve()
    assert "chat.py:2: ZeroDivisionError" in serve("--ignore", "auth")


def test_with_no_key_it_makes_one_and_a_lone_file_serves_each_graph(tmp_path):
    file = write_graph(tmp_path, "one = chain(a=None).compile()\ntwo = chain(b=None).compile()")
    with Server(file, key="") as server:
        key = server.printed.partition("Key: ")[2].split()[0]
        assert server.url.startswith("http://127.0.0.1:")
        assert httpx.get(f"{server.url}/info").status_code == 401
        assert list(httpx.get(f"{server.url}/info", headers={"x-api-key": key}).json()["code_versions"]) == [
            "one",
            "two",
        ]


def test_the_server_imports_none_of_the_heavy_libraries():
    script = "import sys, studio.cli.dispatch, studio.cli.serve, studio.server.app; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"PySide6", "jedi", "langchain_core", "libcst", "networkx", "pygraphviz"}.isdisjoint(imported)
