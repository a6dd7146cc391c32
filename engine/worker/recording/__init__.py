"""Ties `calls` to a run: keeps each call with its task, and replays or holds it. Start at `recorder.py`."""
