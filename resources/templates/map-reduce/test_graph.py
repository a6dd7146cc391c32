from typing import Any


def test_the_report_has_a_line_for_each_topic(builder: Any) -> None:
    graph = builder.compile()
    first, second = graph.invoke({"topics": ["tides", "comets"]})["report"].splitlines()
    assert "tides" in first
    assert "comets" in second
