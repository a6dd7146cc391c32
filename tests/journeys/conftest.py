from weakref import WeakSet

import pytest

from studio.runner.runner import Runner
from tests.journeys.designer import Designer
from tests.journeys.person import Person


@pytest.fixture(autouse=True)
def spare_only_after_a_reload(monkeypatch):
    """Most journeys load their graph once, and a spare worker would import its libraries again for nothing."""
    expect_reload, loaded_before = Runner.expect_reload, WeakSet()

    def from_the_second_load(runner):
        if runner.loaded and runner not in loaded_before:
            loaded_before.add(runner)
        else:
            expect_reload(runner)

    monkeypatch.setattr(Runner, "expect_reload", from_the_second_load)


@pytest.fixture
def person(qtbot):
    someone = Person(qtbot)
    yield someone
    someone.quit()


@pytest.fixture
def designer(qtbot):
    someone = Designer(qtbot)
    yield someone
    someone.quit()
