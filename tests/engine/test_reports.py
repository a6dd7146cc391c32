"""What a worker keeps of an error and of a call."""

from pathlib import Path

import pytest

import engine
from engine.worker.calls.storing import stored
from engine.worker.failures import describe_failure
from engine.worker.secrets import hide_too


def test_a_traceback_keeps_the_frames_of_a_package_named_like_ours(tmp_path):
    file = Path(engine.__file__).parent.with_name("engineio") / "client.py"
    with pytest.raises(ZeroDivisionError) as raised:
        exec(compile("1 / 0", str(file), "exec"))
    assert str(file) in describe_failure(raised.value, tmp_path).traceback


def test_a_secret_is_hidden_in_a_list_that_starts_as_a_vector_does():
    hide_too("SEARCH_KEY", "sk-scored-0123456789")
    assert stored([0.93, "found with sk-scored-0123456789"]) == [0.93, "found with [SEARCH_KEY]"]
