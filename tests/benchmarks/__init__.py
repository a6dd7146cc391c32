"""Measures Stepgraph against LangGraph: `python -m tests.benchmarks`. docs/performance.md has the method.

To add rows, add a module named `bench_*.py` with a list `BENCHMARKS` of `records.Benchmark`.
"""
