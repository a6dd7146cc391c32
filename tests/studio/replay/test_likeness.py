import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from engine.worker.transcripts.clocks import Clocks
from engine.worker.transcripts.likeness import Likeness

AGO = timedelta(days=40, hours=3, seconds=17)


@pytest.fixture
def likeness():
    then = time.time() - AGO.total_seconds()
    return Likeness(Clocks([(then - 2, then + 2)], 0, time.time()))


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.%f+00:00", "on %a %b %d, %Y", "%d %B %Y at %I:%M %p", "%d/%m/%Y", "%c"),
        *("run_%Y%m%d_%H%M%S.log", "[%H:%M:%S] began"),
    ],
)
def test_a_time_that_moved_with_the_clock_is_no_difference_and_any_other_is(likeness, form):
    now = datetime.now(UTC)
    week, fixed = timedelta(days=7), datetime(2020, 3, 1, 10, tzinfo=UTC)

    def are_alike(old, new):
        return likeness.are_alike(old.strftime(form), new.strftime(form))

    assert are_alike(now - AGO, now)
    assert are_alike(now - AGO + week, now + week)
    assert not are_alike(now - AGO + week, now + week + timedelta(days=1, hours=1))
    assert not are_alike(fixed, fixed + timedelta(days=1, hours=1))


@pytest.mark.parametrize(
    ("old", "new", "are_alike"),
    [
        ({"elapsed": 1.7}, {"elapsed": 0.0}, True),
        ({"latency_ms": 1700}, {"latency_ms": 2}, True),
        ("Finished in 1.7s", "Finished in 0.0s", True),
        ({"duration": 30}, {"duration": 60}, False),
        ({"duration_minutes": 1}, {"duration_minutes": 0}, False),
        ({"score": 0.02}, {"score": 0.01}, False),
        ("Score 0.021", "Score 0.012", False),
        ("Retry in 2s", "Retry in 0s", False),
        ("Order 1182000", "Order 1183000", False),
        ("sha 9f86d081884c", "sha 2c26b46b68ff", False),
        (str(uuid.UUID(int=1, version=4)), str(uuid.UUID(int=2, version=4)), False),
        (1, True, False),
        (1, 1.0, False),
        ([1, 2], [2, 1], False),
        ({"a": None}, {}, False),
    ],
)
def test_a_real_change_does_not_hide(likeness, old, new, are_alike):
    assert likeness.are_alike(old, new) is are_alike


def test_an_id_stands_for_the_same_id_everywhere(likeness):
    one, two, three, four = (str(uuid.UUID(int=n, version=1)) for n in range(4))
    assert not likeness.are_alike([one, two, one], [three, four, four])
    assert likeness.are_alike([one, two, one], [four, three, four])
    assert likeness.renamed({"about": f"ticket {two}"}) == {"about": f"ticket {three}"}
