"""Self-contained widgets: they are given records and trees, and answer with signals."""
