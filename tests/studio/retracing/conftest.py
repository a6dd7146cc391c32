from contextlib import closing

import pytest

from studio.runner.retracing.branches import transcript_of
from studio.runner.retracing.replayer import Replayer


@pytest.fixture
def retrace():
    """Plays threads in one fresh worker, and gives their verdicts."""

    def retrace(runner, *threads, to_end=False, **options):
        with closing(Replayer(runner.project, **options)) as replayer:
            transcripts = [transcript_of(runner.catalogue, thread) for thread in threads]
            return [replayer.play(each, is_test=False, to_end=to_end) for each in transcripts]

    return retrace
