"""Watches a run, holds it where it should pause, and evaluates expressions. Start at `debugger.py`."""
