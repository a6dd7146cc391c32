"""Words each thread for the list: how it stands, how far it has come, and when."""

from studio.runner.history.records import ThreadSummary
from studio.runner.runner import Runner
from studio.runner.threads.tasks import names_of
from studio.ui.widgets.dot_list import DotRow
from studio.ui.wording import age
from studio.wording import counted

_TONES = {"running": "blue", "done": "green", "failed": "red"}


def thread_row(thread: ThreadSummary, runner: Runner) -> DotRow:
    status, live = str(thread.status), runner.live
    if live and live.job.thread == thread.id:
        status = "paused" if live.paused else "running"
    elif status == "running" and thread.id not in runner.elsewhere:
        # Its process was killed before it could report an end.
        status = "unfinished"
    where = f" in {names_of([thread.failure.node])}" if thread.failure and thread.failure.node else ""
    # Steps are counted as a run ends, and a failure's place is worth more of the row.
    steps = counted(thread.steps, "step") if status in ("done", "waiting", "stopped", "edited") else ""
    size = f"{thread.branches} branches" if thread.branches > 1 else steps
    details = " · ".join(filter(None, [f"{status}{where}", size, age(thread.updated)]))
    return DotRow(thread.id, _TONES.get(status, "amber"), thread.title, details)
