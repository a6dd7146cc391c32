"""How each edit is written. The modules here serve them all, and each folder holds the edits of one part of a graph."""
