"""Changing the state at a step."""
