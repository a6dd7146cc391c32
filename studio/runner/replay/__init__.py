"""Checking a change, saved tests, and checking against LangGraph: all that a front needs to have a branch replayed."""
