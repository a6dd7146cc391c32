"""Worker processes, seen from outside: starting one, asking it things, and keeping a spare."""
