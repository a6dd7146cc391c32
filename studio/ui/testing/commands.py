"""The actions that replay a branch or the saved tests."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from studio.ui.actions import Command

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def _save(w: "Workspace") -> None:
    assert w.session.thread_on_show and w.session.step
    w.said.emit("Saving the test…")
    w.tests.suite.save(w.session.thread_on_show.id, w.session.step.outermost.tip().id)


def _on_saved_code(perform: Callable[["Workspace"], object]) -> Callable[["Workspace"], object]:
    return lambda w: w.editing.documents.save_all() and perform(w)


# fmt: off
TESTING_COMMANDS = (
    _Work("check_change", "Test/check", "What did my change do?", lambda w: w.checking.check(), "Ctrl+Shift+W",
          lambda w: w.checking.applies),
    _Work("check_langgraph", "Test/check", "Check against LangGraph", lambda w: w.checking.check(under_langgraph=True),
          "", lambda w: w.checking.applies),
    _Work("save_test", "Test/tests", "Save as test", _on_saved_code(_save), "", lambda w: w.checking.applies),
    _Work("run_tests", "Test/tests", "Run the tests", _on_saved_code(lambda w: w.tests.run_all()), "F4",
          lambda w: w.tests.chosen and w.session.project.may_run and not w.tests.suite.waiting, "Run all"),
    _Work("cancel_tests", "Test/tests", "Cancel the tests", lambda w: w.tests.suite.running.cancel(), "",
          lambda w: w.tests.suite.waiting, "Cancel"),
    _Work("open_failure", "Test/Failure", "Open the test's failure as a thread", lambda w: w.tests.open_failure(), "",
          lambda w: w.tests.failed and w.session.runner.loaded, "Open the step"),
    _Work("accept_result", "Test/Failure", "Accept the test's new result",
          _on_saved_code(lambda w: w.tests.accept(is_live=False)), "",
          lambda w: w.tests.failed and not w.tests.needs_live_calls, "Accept"),
    _Work("accept_live", "Test/Failure", "Accept the new result, making the calls that have no record",
          _on_saved_code(lambda w: w.tests.accept(is_live=True)), "", lambda w: w.tests.needs_live_calls,
          "Make the calls and accept"),
)
# fmt: on
