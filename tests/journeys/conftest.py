from collections import defaultdict
from itertools import count

import pytest

from studio.runner.loader import Loader
from tests.journeys.designer import Designer
from tests.journeys.person import Person


@pytest.fixture(autouse=True)
def spare_only_after_a_reload(monkeypatch):
    """Most journeys load their graph once, and a spare worker would import its libraries again for nothing."""
    loads = defaultdict(count)
    monkeypatch.setattr(Loader, "wants_spare", property(lambda loader: next(loads[loader]) > 0))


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
