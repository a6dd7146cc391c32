"""Copies nodes out of one graph, and pastes them into any."""
