"""Reads the user's Python, and writes the canvas's gestures to it. None of that code is run.

A gesture is a record from `edits`. `planning` turns records into a `change`, the bytes of each file before and after.
Each folder uses only those above it here:

    syntax     any Python file: its tree, and what its names lead to
    edits      what can be asked, and the graph that will result
    reading    what the source says about a graph: builder calls, state, where functions go next
    sketch     a whole graph from its source alone
    splicing   changes to text that keep its layout
    writing    each edit, as splices

There is one reader, on `ast`, which is fast enough to run on each reload. LibCST parses only the fragments that lose
an item. It is slow to import, so nothing but `splicing` and what uses it leads to it.
"""
