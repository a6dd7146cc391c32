"""Follows the notes on a thread's unfinished steps. Unlike checkpoints, they are deleted as well as added."""

from collections.abc import Mapping

from engine.checkpoint.history import Halt, History, halts_in

Tallies = Mapping[str, tuple[int, int, int, str]]
"""For each checkpoint that has notes, enough to tell whether they have changed. It starts with their first serial."""

_TALLIES = """
    SELECT checkpoint, min(serial), max(serial), count(*), max(run) FROM stepgraph_progress WHERE thread = ?
    GROUP BY checkpoint"""
_NOTES = "SELECT checkpoint, run, task, body FROM stepgraph_progress WHERE thread = ? AND serial >= ? ORDER BY serial"


def halts_since(history: History, thread: str, seen: Tallies) -> tuple[dict[str, list[Halt]], Tallies]:
    """All the halts of each checkpoint whose notes have changed, and the tallies to ask with next time."""
    tallies = {row[0]: row[1:] for row in history.query(_TALLIES, thread)}
    notes: dict[str, list[tuple[str, str, bytes]]] = {
        checkpoint: [] for checkpoint in tallies.keys() | seen.keys() if tallies.get(checkpoint) != seen.get(checkpoint)
    }
    if firsts := [tallies[checkpoint][0] for checkpoint in notes if checkpoint in tallies]:
        for checkpoint, run, task, body in history.query(_NOTES, thread, min(firsts)):
            if checkpoint in notes:
                notes[checkpoint].append((run, task, body))
    return {checkpoint: halts_in(found) for checkpoint, found in notes.items()}, tallies
