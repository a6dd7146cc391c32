"""History: a tree of checkpoints, stored as differences in tagged JSON.

A value is saved in four stages, and read back through their inverses:

    value -> tree     `encoder` makes tagged JSON; a `shadow` and its `watch` limit that to what has changed
    tree -> patch     `differences`, against the parent checkpoint
    patch -> row      `rows`, with `columns` for long lists and `masks` for the environment's keys
    row -> database   `history`

`journal` does this for a run. `states` rebuilds trees from rows, and needs none of the user's code; `decoder` turns
trees into values. With `describes=True`, as in the debugger, a value that cannot be stored is recorded as a
description, where a library's saver would fail the step.
"""
