"""Reads threads from a database that LangGraph wrote, without changing it or running anything that it names."""
