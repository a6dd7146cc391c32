import pytest

from studio.runner.workers.spare import Spare
from tests.journeys.designer import Designer
from tests.journeys.person import Person


@pytest.fixture(autouse=True)
def spare_only_after_a_reload(monkeypatch):
    """Most journeys load their graph once, and a spare worker would import its libraries again for nothing."""
    monkeypatch.setattr(Spare, "has_libraries", False)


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
