import pytest

from engine.worker.protocol.running import StartRun
from studio.runner.history.titles import title_for


@pytest.mark.parametrize("messages", ["Hello", ["Hello"], [["user", "Hello"]], [{"role": "user", "content": "Hello"}]])
def test_a_thread_is_named_after_its_first_message_however_that_is_given(messages):
    assert title_for(StartRun("t", input=[{"count": 1, "messages": messages}])) == "Hello"
