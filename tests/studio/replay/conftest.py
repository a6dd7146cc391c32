from contextlib import closing

import pytest

from studio.runner.replay.branches import transcript_of
from studio.runner.replay.replayer import Replayer


@pytest.fixture
def replay():
    """Plays threads in one fresh worker, and gives their verdicts."""

    def replay(runner, *threads, to_end=False, **options):
        with closing(Replayer(runner.project, **options)) as replayer:
            transcripts = [transcript_of(runner.catalogue, thread) for thread in threads]
            return [replayer.play(each, is_test=False, to_end=to_end) for each in transcripts]

    return replay
