"""Keeps what nodes returned, so that a node with a cache policy runs once for each input."""
