"""`stepgraph run`."""

import json
import sys
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, Self, TextIO

from engine.errors import HistoryError
from engine.worker.protocol.faults import Failure
from engine.worker.protocol.running import CallMode, EditState, RunEnded, StartRun
from studio.cli import INTERRUPTED
from studio.cli.failure import print_failure
from studio.cli.loading import loaded_runner, wait_for
from studio.cli.run_settings import settings_for
from studio.cli.terminal import say, warn
from studio.errors import StepgraphError, WrongCall
from studio.json_text import NotJson, read_json
from studio.project.project import Project
from studio.project.starters import SAMPLE_INPUT
from studio.runner.batches.storage import open_if_a_row
from studio.runner.failures import place_text, report_of
from studio.runner.history.catalogue import Catalogue
from studio.runner.history.records import new_thread_id
from studio.runner.runner import Runner
from studio.runner.threads.tasks import names_of, open_questions, pending_at_any_depth
from studio.runner.threads.thread import Step, Thread
from studio.runner.why.mistakes import once_each, sightings_among, sightings_at
from studio.values.plain import plain
from studio.values.revisions import typed_over


@dataclass(frozen=True)
class RunOptions:
    """Each JSON value is in a list, which is empty where the option was not given: `null` is a value too."""

    thread: str | None
    input: list[Any]
    resume: list[Any]
    checkpoint: str | None
    edit: list[Any]
    is_recorded: bool = False
    preset: str | None = None
    context: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(
        cls,
        thread: str | None,
        input: str | None,
        resume: str | None,
        start: str | None,
        edit: str | None,
        recorded: bool,
    ) -> Self:
        options = cls(
            thread, _parse("--input", input), _parse("--resume", resume), start, _parse("--set", edit), recorded
        )
        if options.input and options.resume:
            raise WrongCall("--input starts a run and --resume answers one. Give one or the other.")
        if options.resume and not (thread or start):
            raise WrongCall("--resume answers a waiting thread. Name it with --thread.")
        if recorded and not (thread or start):
            raise WrongCall("--recorded reuses the replies of a thread. Say where to start, with --from.")
        if options.edit and not isinstance(options.edit[0], dict):
            raise WrongCall("--set takes a JSON object of state keys, as in '{\"count\": 3}'.")
        return options

    def configured(self, preset: str | None, context: str | None) -> Self:
        [keys] = _parse("--context", context) or [{}]
        if not isinstance(keys, dict):
            raise WrongCall('--context takes a JSON object, as in \'{"user_id": "ada"}\'.')
        return replace(self, preset=preset, context=keys)


def run_thread(project: Project, graph: str | None, options: RunOptions, as_json: bool) -> int:
    printed = sys.stderr if as_json else sys.stdout
    thread, graph = _choose_thread(project, graph, options)
    try:
        with loaded_runner(project, graph, printed) as (runner, _):
            if (known := runner.catalogue.thread(thread)) and known.graph != runner.graph:
                raise WrongCall(f"The thread {thread!r} belongs to the graph {known.graph!r}, not {runner.graph!r}.")
            history = Thread(runner.catalogue.history, thread)
            ended = _carry_out(runner, thread, options, printed)
            _warn_of_mistakes(history, history.refresh(), project)
            report = _report(history, ended)
    except WrongCall:
        raise
    except (StepgraphError, HistoryError) as error:
        print_failure(str(error), as_json, thread)
        return 1
    except KeyboardInterrupt:
        print_failure(f"Stopped. The finished steps are saved: continue with --thread {thread}", as_json, thread)
        return INTERRUPTED
    if ended.failure:
        warn(report_of(ended.failure, project, with_traceback=True))
        report["error"] = report_of(ended.failure, project, with_traceback=False)
        had_input = known or options.input or options.edit or (project.root / SAMPLE_INPUT).is_file()
        if not had_input and ended.failure.message.startswith(("KeyError", "IndexError", "ValidationError")):
            warn(f"The input was empty. If the graph needs one, pass --input, or save it as {SAMPLE_INPUT}.")
    next_nodes = report.pop("next")
    say(json.dumps(report) if as_json else _for_people(report, next_nodes))
    return 1 if ended.failure else 0


def _choose_thread(project: Project, graph: str | None, options: RunOptions) -> tuple[str, str | None]:
    """The thread, and the graph that it belongs to if that was not given."""
    with closing(Catalogue(project.history)) as catalogue:
        thread = options.thread
        if options.checkpoint:
            holder = catalogue.thread_holding(options.checkpoint)
            if holder is None or thread not in (None, holder):
                where = f"The thread {thread!r} has" if thread else "There is"
                raise StepgraphError(f"{where} no checkpoint {options.checkpoint!r}. `stepgraph history` lists them.")
            thread = holder
        if thread:
            open_if_a_row(catalogue, thread)
        known = catalogue.thread(thread) if thread else None
    if options.resume and known is None:
        raise StepgraphError(f"There is no thread {thread!r} to answer. `stepgraph history` lists the threads.")
    return thread or new_thread_id(), graph or (known.graph if known else None)


def _carry_out(runner: Runner, thread_id: str, options: RunOptions, printed: TextIO) -> RunEnded:
    thread = Thread(runner.catalogue.history, thread_id) if options.checkpoint or options.edit else None
    start = thread.steps[options.checkpoint] if thread and options.checkpoint else None
    is_new = runner.catalogue.history.find(thread_id, "") is None
    settings = settings_for(runner, thread_id, options.checkpoint, options.preset, options.context)
    if thread and options.edit:
        state = thread.values(edited_step) if (edited_step := start or thread.latest) else {}
        runner.submit(EditState(thread_id, typed_over(state, options.edit[0]), *_address_of(start), settings=settings))
        if (edited := wait_for(runner, RunEnded, printed)).failure:
            return edited
        is_new = False
        ns = start.ns if start else ""
        start = [step for step in thread.refresh() if step.ns == ns][-1]
    input = options.input or ([_first_input(runner.project)] if is_new else [])
    calls: CallMode = "recorded" if options.is_recorded else "live"
    run = StartRun(thread_id, input, options.resume, *_address_of(start), settings=settings, calls=calls)
    runner.submit(replace(run, streams=printed is sys.stdout and printed.isatty()))
    ended = wait_for(runner, RunEnded, printed)
    if ended.misanswered:
        message = f"The answer does not fit the question, which stays open. {ended.misanswered[1]}"
        return replace(ended, failure=Failure(message))
    return ended


def _first_input(project: Project) -> Any:
    """The one that the window's form starts with."""
    file = project.root / SAMPLE_INPUT
    if not file.is_file():
        return {}
    try:
        input = read_json(file.read_bytes())
    except ValueError as error:
        raise StepgraphError(f"{file}: cannot be the input. Mend it, or pass --input. {error}") from None
    warn(f"Starting on {SAMPLE_INPUT}, since there is no --input.")
    return input


def _address_of(step: Step | None) -> tuple[str | None, str]:
    return (step.id, step.ns) if step else (None, "")


def _warn_of_mistakes(thread: Thread, new_steps: list[Step], project: Project) -> None:
    pending = pending_at_any_depth(thread, thread.latest) if thread.latest else ()
    for seen in once_each([*sightings_at(new_steps), *sightings_among(pending)]):
        place = f"{place_text(seen.mistake.place, project)}: " if seen.mistake.place else ""
        warn(f"{place}warning: {seen.mistake.title}. {seen.mistake.detail}")


def _report(thread: Thread, ended: RunEnded) -> dict[str, Any]:
    step = thread.latest
    tasks = list(pending_at_any_depth(thread, step)) if step else []
    status = "waiting" if tasks else "done"
    return {
        "thread": thread.id,
        "status": "failed" if ended.failure else status,
        "values": plain(thread.whole_state(step)) if step else {},
        "interrupts": [{"id": each.id, "value": plain(each.value)} for _, each in open_questions(tasks)],
        "next": names_of([task.path for task in tasks if task.status != "ran"]),
    }


def _for_people(report: dict[str, Any], next_nodes: str) -> str:
    thread, lines = report["thread"], [json.dumps(report["values"], indent=2, ensure_ascii=False)]
    lines += [
        f"Question {each['id']}: {json.dumps(each['value'], ensure_ascii=False)}" for each in report["interrupts"]
    ]
    if report["status"] != "waiting":
        lines.append(f"Thread {thread}: {report['status']}.")
    elif report["interrupts"]:
        lines.append(f"Waiting in {next_nodes}. Answer with --thread {thread} --resume JSON")
    else:
        lines.append(f"Waiting before {next_nodes}. Continue with --thread {thread}")
    return "\n".join(lines)


def _parse(option: str, text: str | None) -> list[Any]:
    try:
        return [] if text is None else [read_json(text)]
    except NotJson as error:
        hint = "" if '"' in (text or "") else " Text needs double quotes inside the shell's own: '\"yes\"'."
        raise WrongCall(f"{option} is not JSON. {error}{hint}") from None
    except ValueError as error:
        raise WrongCall(f"{option} cannot be read: {error}.") from None
