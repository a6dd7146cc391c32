import ast
import gc

from engine.worker.parsing import parse


def test_a_parse_survives_another_that_the_collector_lets_in():
    def parse_too(phase, details):
        ast.parse("1")

    gc.callbacks.append(parse_too)
    try:
        tree = parse("x = [1, 2]\n" * 10_000)
    finally:
        gc.callbacks.remove(parse_too)
    assert len(tree.body) == 10_000 and gc.isenabled()
