import pytest

from tests.journeys.designer import Designer
from tests.journeys.person import Person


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
