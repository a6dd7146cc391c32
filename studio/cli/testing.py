"""`stepgraph test`."""

import json
from contextlib import closing
from dataclasses import dataclass
from textwrap import indent
from typing import Any

from engine.worker.protocol.faults import Failure
from studio.cli.terminal import say
from studio.errors import StepgraphError, WrongCall
from studio.project.project import Project
from studio.runner.history.catalogue import Catalogue
from studio.runner.replay.branches import transcript_of
from studio.runner.replay.replayer import Replayer, Verdict
from studio.runner.replay.saved_tests import SavedTest, save_test, saved_tests, tests_folder
from studio.runner.replay.wording import report
from studio.runner.threads.thread import Thread

_LIVE_HINT = "Add --live to make the calls that have no record."


@dataclass(frozen=True)
class ReplayOptions:
    save: str | None
    thread: str | None
    checkpoint: str | None
    name: str | None
    accepts: bool
    is_live: bool
    under_langgraph: bool

    def __post_init__(self) -> None:
        if self.save is not None and (self.thread or self.accepts or self.is_live or self.under_langgraph):
            raise WrongCall("--save only writes the test. Give --thread, --accept, --live or --langgraph on its own.")
        if self.thread and (self.accepts or self.name):
            raise WrongCall("--accept and --name are for saved tests, and --thread replays a thread.")
        if self.checkpoint and not (self.thread or self.save):
            raise WrongCall("--at chooses a thread's branch. Name the thread with --save or --thread.")
        if self.under_langgraph and (self.accepts or self.is_live):
            raise WrongCall("--langgraph only compares. It makes no call and changes no test.")


def replay_in(project: Project, graph: str | None, options: ReplayOptions, as_json: bool) -> int:
    if graph and project.has_manifest:
        project.entry(graph)
    with closing(Replayer(project, under_langgraph=options.under_langgraph, is_live=options.is_live)) as replayer:
        if (thread := options.thread if options.save is None else options.save) is None:
            return _run_tests(project, graph, replayer, options, as_json)
        if options.save is None:
            replayer.expect_play()
        with closing(Catalogue(project.history)) as catalogue:
            transcript = transcript_of(catalogue, thread, _tip_of(catalogue, thread, options.checkpoint))
            summary = catalogue.thread(thread)
        if options.save is not None:
            transcript = replayer.with_only_what_it_reads(transcript)
            test = save_test(project, transcript, summary.title if summary else "", options.name)
            file = project.shown_path(str(test.file))
            say(json.dumps({"status": "saved", "name": test.name, "file": file}) if as_json else f"Saved {file}")
            return 0
        verdict = replayer.play(transcript, is_test=False)
    status = "same" if verdict.is_same else "different"
    fields = {"thread": thread, **_fields_of(verdict, "failed" if verdict.failure else status, project)}
    message = f"Same: {fields['message']}" if verdict.is_same else fields["message"]
    say(json.dumps(fields) if as_json else message)
    return 0 if verdict.is_same else 1


def _tip_of(catalogue: Catalogue, thread: str, checkpoint: str | None) -> str | None:
    if checkpoint is None:
        return None
    if (step := Thread(catalogue.history, thread).steps.get(checkpoint)) is None:
        raise StepgraphError(f"The thread {thread!r} has no checkpoint {checkpoint!r}. `stepgraph history` lists them.")
    return step.outermost.tip().id


def _run_tests(project: Project, graph: str | None, replayer: Replayer, options: ReplayOptions, as_json: bool) -> int:
    tests = [test for test in saved_tests(project) if options.name in (None, test.name)]
    outcomes = []
    if options.name and not tests:
        raise WrongCall(f"{project.shown_path(str(tests_folder(project)))} has no test named {options.name!r}.")
    for test in tests:
        if outcome := _run_test(project, graph, test, replayer, options):
            outcomes.append(outcome)
            if not as_json:
                message = outcome["message"]
                details = f" ({message})" if outcome["status"] == "passed" else f"\n{indent(message, '  ')}"
                say(f"{outcome['status']:8} {test.name}{details}")
    counts = {status: sum(each["status"] == status for each in outcomes) for status in ("passed", "accepted", "failed")}
    if as_json:
        print(json.dumps({"status": "failed" if counts["failed"] else "passed", **counts, "tests": outcomes}))
    elif outcomes:
        print(", ".join(f"{count:,} {status}" for status, count in counts.items() if count))
    else:
        print("There are no saved tests. Save a thread as one with --save THREAD.")
    return 1 if counts["failed"] else 0


def _run_test(
    project: Project, graph: str | None, test: SavedTest, replayer: Replayer, options: ReplayOptions
) -> dict[str, Any] | None:
    fields: dict[str, Any] = {"name": test.name, "file": project.shown_path(str(test.file)), "graph": None}
    try:
        transcript = test.read(project)
    except StepgraphError as error:
        return fields | _fields_of(Verdict(failure=Failure(str(error))), "failed", project)
    if graph not in (None, transcript.graph):
        return None
    verdict = replayer.play(transcript, is_test=True, to_end=options.accepts)
    status = "passed" if verdict.is_same else "failed"
    if verdict.result and (verdict.difference or verdict.live_calls):
        test.write(project, verdict.result)
        status = "accepted"
    return fields | {"graph": transcript.graph} | _fields_of(verdict, status, project, accepts=options.accepts)


def _fields_of(verdict: Verdict, status: str, project: Project, *, accepts: bool = False) -> dict[str, Any]:
    found, message = verdict.difference, report(verdict, project)
    difference = found and {
        "step": found.number,
        "node": list(found.node),
        "key": found.key or None,
        "kind": found.kind,
        "changes": [{"place": place, "was": was, "now": now} for place, was, now in found.changes],
    }
    hint = f"\n{_LIVE_HINT}" if accepts and found and found.needs_live_calls and status == "failed" else ""
    return {"status": status, "message": message + hint, "difference": difference}
