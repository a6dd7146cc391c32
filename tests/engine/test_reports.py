"""What a worker keeps of an error and of a call."""

import re
from pathlib import Path

import pytest

import engine
from engine.worker import secrets
from engine.worker.calls.storing import stored
from engine.worker.failures import describe_failure
from engine.worker.secrets import register_secret


def test_a_traceback_keeps_the_frames_of_a_package_named_like_ours(tmp_path):
    file = Path(engine.__file__).parent.with_name("engineio") / "client.py"
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile("1 / 0", str(file), "exec"))
    assert str(file) in describe_failure(raised.value, tmp_path).traceback


def test_a_secret_is_hidden_in_a_list_that_starts_as_a_vector_does():
    register_secret("SEARCH_KEY", "sk-scored-0123456789")
    assert stored([0.93, "found with sk-scored-0123456789"]) == [0.93, "found with [SEARCH_KEY]"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("exec('def f(:')", "SyntaxError: invalid syntax (<string>, line 1)"),
        ("raise OSError('Failed: test_x.py:12: wrong')", "OSError: Failed: test_x.py:12: wrong"),
    ],
)
def test_an_error_about_generated_code_is_placed_at_the_line_that_raised_it(tmp_path, statement, message):
    file = str(tmp_path / "graph.py")
    with pytest.raises((SyntaxError, OSError)) as raised:
        exec(compile(f"\n{statement}", file, "exec"))
    failure = describe_failure(raised.value, tmp_path)
    assert (failure.place.file, failure.place.line, failure.message) == (file, 2, message)


def test_a_secret_that_is_registered_during_another_threads_scan_is_hidden(monkeypatch):
    def compile_and_register(pattern):
        monkeypatch.undo()
        register_secret("LATE_KEY", "sk-late-0123456789")
        return re.compile(pattern)

    secrets.rescan_secrets()
    monkeypatch.setattr(re, "compile", compile_and_register)
    secrets.known_secrets()
    assert secrets.without_secrets("sk-late-0123456789") == "[LATE_KEY]"
