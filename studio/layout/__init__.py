"""Turns a graph's shape into geometry, with no Qt.

`diagram` says what there is to draw and how large it is, `placing` gives each node a position, and `drawing` derives
the boxes, curves and labels from those positions. Graphviz only chooses positions, so a graph gets its edges in the
same way whether it was arranged, dragged or read from a file.
"""
