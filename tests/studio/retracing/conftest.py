from contextlib import closing

import pytest

from studio.runner.retracing.branches import transcript_of
from studio.runner.retracing.retracer import Retracer


@pytest.fixture
def retrace():
    """Plays threads in one fresh worker, and gives their verdicts."""

    def retrace(runner, *threads, to_end=False, **options):
        with closing(Retracer(runner.project, **options)) as retracer:
            transcripts = [transcript_of(runner.catalogue, thread) for thread in threads]
            return [retracer.play(each, is_test=False, to_end=to_end) for each in transcripts]

    return retrace
