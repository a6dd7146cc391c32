"""Checking a change, checking against LangGraph, and the saved tests."""
