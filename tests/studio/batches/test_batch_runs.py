from collections import Counter
from contextlib import closing

import pytest

from engine.checkpoint.store_log import StoreLog
from engine.worker.protocol.running import RunEnded, StartRun
from engine.worker.protocol.settings import RunSettings
from studio.cli.loading import loaded_runner, wait_for
from studio.errors import StepgraphError
from studio.runner.batches import running
from studio.runner.batches.running import BatchRun, Order
from studio.runner.batches.storage import Batches
from studio.runner.history.catalogue import Catalogue
from tests.batch_project import batch_project, write_jobs


def carry_out(project, file, seconds=60, settings=RunSettings(), report=lambda progress: None):  # noqa: B008
    assert BatchRun(project, Order("jobs", file, settings, 4, seconds)).carry_out(report)
    with closing(Catalogue(project.history)) as catalogue:
        batches = Batches(catalogue)
        return [(row, batches.detail(row)) for row in batches.rows(batches.of()[0])]


def test_a_row_that_crashes_or_never_ends_fails_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_SECONDS_TO_CANCEL", 0.5)
    jobs = ["", "crash", "", "", "", "hang", "raise", "", "", "block", "", "", ""]
    rows = carry_out(batch_project(tmp_path), write_jobs(tmp_path, *jobs), seconds=1.5)
    assert [row.status for row, _ in rows] == ["failed" if job else "done" for job in jobs]
    assert [detail.result["answer"] for row, detail in rows if row.status == "done"] == [
        n * 2 for n, job in enumerate(jobs) if not job
    ]
    assert rows[1][0].outcome.startswith("work: Python exited with status 7")
    assert rows[5][0].outcome.startswith("work: It had not ended after 1.5 s")
    assert rows[9][0].outcome.startswith("finish: It had not ended after 1.5 s")
    # Their second go began at their last saved step.
    begun = Counter((tmp_path / "begun.log").read_text().split())
    assert (begun["1"], begun["9"]) == (1, 1)


def test_a_batch_never_mixes_two_versions_of_the_code(tmp_path):
    def edit(progress):
        with (tmp_path / "graph.py").open("a") as source:
            source.write("LIMIT = 1\n")

    with pytest.raises(StepgraphError, match="the code has changed"):
        carry_out(batch_project(tmp_path), write_jobs(tmp_path, "crash", "", "", "", ""), report=edit)


def test_rows_start_from_one_store_and_leave_it_as_it_was(tmp_path, history_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", history_url)
    project, secret = batch_project(tmp_path), "sk-never-to-be-saved"
    with loaded_runner(project, None, None) as (runner, _):

        def run_by_hand(n):
            runner.submit(StartRun(f"mine {n}", [{"n": n}]))
            assert wait_for(runner, RunEnded, None).status == "done"

        def write_meanwhile(progress):
            if all(row.status == "not run" for row in progress.rows) and progress.rows:
                run_by_hand(200)

        run_by_hand(100)
        file, settings = write_jobs(tmp_path, *[""] * 8, "raise"), RunSettings({"api_key": secret})
        rows = carry_out(project, file, settings=settings, report=write_meanwhile)
        assert [detail.result["seen"] for _, detail in rows] == [["row 100", "seeded"]] * 9
        assert rows[8][0].outcome == "work: ValueError: no good [API_KEY]"

        catalogue, opened = runner.catalogue, rows[2][0].thread
        batches, log = Batches(catalogue), StoreLog(catalogue.history)
        assert secret not in repr(batches.of())
        assert batches.open_thread(opened)
        assert [write.thread for write in log.seen_by("mine 100")] == ["mine 100", "mine 200"]
        assert [write.thread for write in log.seen_by(opened)] == ["mine 100", "mine 200", opened]

        batches.delete(batches.numbered(1))
        assert batches.of() == []
        assert {thread for thread, _ in catalogue.history.scopes()} == {"mine 100", "mine 200", opened}
        assert len(catalogue.threads()) == 3
