"""Reads all of a thread in the ways that the fronts do."""

import json

from studio.runner.store.memory import Memory
from studio.runner.threads.moment import moment_at
from studio.runner.threads.tasks import input_of, printed_on_branch
from studio.runner.threads.thread import Thread
from studio.runner.threads.trail import Trails
from studio.runner.why.mistakes import sightings_at
from studio.runner.why.reasons import awaited_in, reasons_for
from studio.runner.why.schedule import schedule_of, steps_around
from studio.runner.why.search import matches_by_step
from studio.values.conversation import passages
from studio.values.messages import find_messages
from studio.values.plain import plain
from studio.values.preview import preview
from studio.values.questions import read_question


def browse(catalogue, name):
    """Returns all the values that it saw, by step or call."""
    thread, seen = Thread(catalogue.history, name), {}
    trails, runs = Trails(thread), catalogue.runs(name)
    shape = [catalogue.shape(run.shape) for run in runs][-1]
    seen["settings"] = [[run.settings.context, run.settings.config] for run in runs]
    for step in thread.steps.values():
        moment = moment_at(thread, trails, step, None)
        tasks = [*moment.finished, *moment.pending]
        messages = find_messages(moment.values) or []
        seen[step.id] = {
            "values": moment.values,
            "branch": thread.name_of(step.branch),
            "inputs": [input_of(thread, task) for task in tasks],
            "writes": [[list(write) for write in task.writes] for task in tasks],
            "questions": [read_question(question).title for _, question in moment.questions],
            "errors": [
                each.message + each.traceback
                for task in tasks
                for each in [task.failure, *task.failed_attempts]
                if each
            ],
            "printed": [text for _, text in printed_on_branch(thread, step, 100)],
            "chat": [each.text for each in passages(messages, range(len(messages)))],
            "store": [item.value for item in Memory(catalogue.history).items(name, step.ns, step.id)],
        }
        [reasons_for(task, shape) for task in tasks]
        list(awaited_in(moment))
        schedule_of(thread, steps_around(step))
    for call in thread.calls.all():
        seen[call.id] = [list(thread.calls.log.request(call)), list(thread.calls.log.response(call))]
    thread.calls.totals()
    sightings_at(thread.steps.values())
    list(matches_by_step(thread, "refund"))
    json.dumps(plain(list(seen.values())))
    preview(list(seen.values()), 100_000)
    return seen
