"""Serves `langgraph` imports from the engine."""
