import pytest

from tests.journeys.person import Person


@pytest.fixture
def person(qtbot):
    someone = Person(qtbot)
    yield someone
    someone.quit()
