from graph import graph


def test_the_report_has_a_line_for_each_topic() -> None:
    first, second = graph.invoke({"topics": ["tides", "comets"]})["report"].splitlines()
    assert "tides" in first
    assert "comets" in second
