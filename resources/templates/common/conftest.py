import importlib
from typing import Any

import pytest


@pytest.fixture
def builder(monkeypatch: pytest.MonkeyPatch) -> Any:
    """The graph's builder, with the scripted model even where a real one is named, so that a test costs nothing."""
    monkeypatch.delenv("OPENAI_MODEL", raising=False)
    # Afresh, because another test may have imported it with the real one.
    return importlib.reload(importlib.import_module("graph")).builder
