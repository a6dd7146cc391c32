from tests.journeys.conftest import person  # noqa: F401
