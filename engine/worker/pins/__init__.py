"""Pins: values that stand in for a node's output or a model's reply. Start at `active.py`."""
