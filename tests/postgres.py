"""Fresh databases on a real PostgreSQL server, which STEPGRAPH_TEST_POSTGRES names by its URL.

Without the variable, the tests that need one are skipped. With it, a server that cannot be reached fails them.
"""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

VARIABLE = "STEPGRAPH_TEST_POSTGRES"
SERVER = os.environ.get(VARIABLE)
_NO_SERVER = f"Set {VARIABLE} to the URL of a server on which they may create databases."


@contextmanager
def fresh_database():
    """Its text sorts as in a dictionary, like that of most databases in use and unlike SQLite's."""
    import psycopg

    name = f"stepgraph_test_{uuid4().hex}"
    with psycopg.connect(SERVER, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING UTF8 LOCALE_PROVIDER icu ICU_LOCALE 'en'")
        try:
            yield urlsplit(SERVER)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def postgres_url():
    if not SERVER:
        pytest.skip(_NO_SERVER)
    with fresh_database() as url:
        yield url


@pytest.fixture(scope="session")
def _shared_database():
    if not SERVER:
        pytest.skip(_NO_SERVER)
    with fresh_database() as url:
        yield url


@pytest.fixture
def postgres_schema_url(_shared_database):
    """An empty schema, which is ten times quicker to make than a database."""
    import psycopg

    name = f"test_{uuid4().hex}"
    with psycopg.connect(_shared_database, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    return f"{_shared_database}{'&' if '?' in _shared_database else '?'}options=-csearch_path%3D{name}"


@pytest.fixture(params=["sqlite", "postgres"])
def history_url(request, tmp_path):
    """What `--history` takes: a test that asks for it runs once on each kind of database."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else str(tmp_path / "shared.db")


@pytest.fixture
def history_on_postgres(postgres_schema_url, monkeypatch):
    monkeypatch.setenv("STEPGRAPH_HISTORY", postgres_schema_url)


def pytest_addoption(parser):
    parser.addoption("--on-postgres", action="store_true", help="Keep the history of every project on Postgres.")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--on-postgres"):
        for item in items:
            item.fixturenames.insert(0, "history_on_postgres")


def pytest_terminal_summary(terminalreporter):
    if count := sum(_NO_SERVER in str(each.longrepr) for each in terminalreporter.stats.get("skipped", [])):
        terminalreporter.write_line(f"Skipped {count} tests that need PostgreSQL. {_NO_SERVER}")
