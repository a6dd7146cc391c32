"""Changes the keys of a graph's state."""
