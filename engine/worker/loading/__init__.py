"""Imports a project, finds or builds its graph, and describes it. Start at `loader.py`."""
