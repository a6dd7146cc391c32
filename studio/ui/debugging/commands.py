"""The Run menu: running, stepping and breakpoints."""

from functools import partial
from typing import TYPE_CHECKING

from engine.worker.protocol.inquiries import Listen, Listening, Unanswered
from engine.worker.protocol.running import Breakpoint
from studio.ui.actions import Command
from studio.ui.debugging.attach_window import AttachWindow
from studio.ui.debugging.breakpoint_form import BreakpointForm
from studio.ui.debugging.trial_window import TrialWindow
from studio.ui.widgets.picker import Choice, Picker
from studio.values.preview import preview

if TYPE_CHECKING:
    from studio.ui.workspace import Workspace

_Work = Command["Workspace"]


def edit_breakpoint(w: "Workspace", shown: Breakpoint) -> None:
    BreakpointForm(w.sidebar.breakpoints_heading, w.session, shown, w.stage.all_nodes())


def _add_breakpoint(w: "Workspace") -> None:
    selected = w.stage.selected_nodes()
    edit_breakpoint(w, Breakpoint("before", selected[0]) if selected else Breakpoint("when"))


def _toggle_breakpoints(w: "Workspace") -> None:
    for path in w.stage.selected_nodes():
        w.session.breakpoints.toggle(path)


def _choose_task(w: "Workspace") -> None:
    thread, step, waiting = w.session.thread_on_show, w.session.step, set(w.stepping.separate_tasks())
    assert thread and step
    choices = []
    for index, route in enumerate(thread.due_after(step)):
        if (task := step.checkpoint.task_id(index)) in waiting:
            title = f"{route.target}  {preview(route.payload[0])}" if route.payload else route.target
            choices.append(Choice(title, "Send" if route.payload else "", partial(w.stepping.step_task, task)))
    Picker(w, "Step one task. The others stay pending.", choices)


def _run_alone(w: "Workspace") -> None:
    TrialWindow(w, w.session, w.stage.selected_nodes()[0], w.stepping.get_ready, w.stage.show_place)


def _attach(w: "Workspace") -> None:
    def show(answer: Listening | Unanswered) -> None:
        if isinstance(answer, Unanswered):
            w.session.refused.emit(answer.reason)
        else:
            w.session.graph_changed.connect(AttachWindow(w, answer).close)

    w.session.runner.ask(Listen(), show)


def _can_run_node(w: "Workspace") -> bool:
    return w.stepping.can_run and len(w.stage.selected_nodes()) == 1


def _go_to_card(w: "Workspace") -> None:
    w.side.show()
    w.card_stack.focus_card()


def _run(w: "Workspace") -> None:
    if w.card_stack.awaits_answer:
        _go_to_card(w)
        w.said.emit("Answer the question to continue")
    else:
        w.card_stack.expect_question()
        w.stepping.run()


# fmt: off
RUN_COMMANDS = (
    _Work("run", "Run/go", "Run or continue", _run, "F5", lambda w: w.stepping.can_run),
    _Work("pause", "Run/go", "Pause", lambda w: w.session.pause(), "F6", lambda w: w.session.runner.is_busy),
    _Work("stop", "Run/go", "Stop", lambda w: w.session.stop(), "Shift+F5",
          lambda w: w.session.runner.live or w.session.runner.is_busy, "■ Stop"),
    _Work("go_to_card", "Run/go", "Go to the question or error", _go_to_card, "Ctrl+Shift+A",
          lambda w: w.card_stack.cards),
    _Work("step", "Run/step", "Step", lambda w: w.stepping.step(), "F10", lambda w: w.stepping.can_step),
    _Work("step_into", "Run/step", "Step into a subgraph", lambda w: w.stepping.step_into(), "F11",
          lambda w: w.stepping.can_step, "Into"),
    _Work("step_out", "Run/step", "Step out of the subgraph", lambda w: w.stepping.step_out(), "Shift+F11",
          lambda w: w.stepping.can_step_out, "Out"),
    _Work("back", "Run/History", "Previous step", lambda w: w.stepping.go_to(w.stepping.earlier()), "Left",
          lambda w: w.stepping.earlier(), "Back"),
    _Work("forward", "Run/History", "Next step", lambda w: w.stepping.go_to(w.stepping.later()), "Right",
          lambda w: w.stepping.later()),
    _Work("replay", "Run/History", "Replay from here: recorded", lambda w: w.stepping.replay("ask"), "Ctrl+F5",
          lambda w: w.stepping.can_replay, "Replay"),
    _Work("replay_live", "Run/History", "Replay from here: live", lambda w: w.stepping.replay("live"), "Alt+F5",
          lambda w: w.stepping.can_replay, "Replay live"),
)
DEBUGGING_COMMANDS = (
    _Work("step_task", "Run/step", "Step one task…", _choose_task, "Ctrl+Shift+F10",
          lambda w: w.stepping.separate_tasks()),
    _Work("run_to_node", "Run/step", "Run to the node", lambda w: w.stepping.run(until=w.stage.selected_nodes()[0]),
          "Ctrl+F10", _can_run_node),
    _Work("continue_backwards", "Run/History", "Continue backwards", lambda w: w.stepping.continue_backwards(),
          "Ctrl+Shift+F5", lambda w: w.stepping.earlier() and not w.session.runner.is_busy),
    _Work("toggle_breakpoint", "Run/Breakpoints", "Toggle breakpoint", _toggle_breakpoints, "F9",
          lambda w: w.stage.selected_nodes()),
    _Work("add_breakpoint", "Run/Breakpoints", "Add a breakpoint…", _add_breakpoint, "Shift+F9",
          lambda w: w.stage.shape.nodes, "+"),
    _Work("clear_breakpoints", "Run/Breakpoints", "Remove all breakpoints", lambda w: w.session.breakpoints.set([]),
          "Ctrl+Shift+F9", lambda w: w.session.breakpoints.all),
    _Work("run_alone", "Run/more", "Run the node alone…", _run_alone, "", _can_run_node),
    _Work("attach", "Run/more", "Attach a debugger…", _attach, "",
          lambda w: w.session.runner.loaded and not w.session.runner.load_failed),
)
# fmt: on
