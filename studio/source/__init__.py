"""Reads the user's Python, and writes the canvas's gestures to it.

`ast` finds things, because it is fast enough to run on each reload. LibCST rewrites only the
fragments that change. It is slow to import, so nothing but `rewrite` and `copying` leads to it.

Start with `edits` for what can be asked, `foresee` for what it means, and `workbench` for how it is written.
"""
