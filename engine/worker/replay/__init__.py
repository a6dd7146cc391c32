"""Does again what a person did on a branch of a thread, and finds the first step that comes out differently.

The `player` plays a transcript on a backend, which is `our_engine` or `real_langgraph`, with the `records` of its calls
and with the network shut off by `offline`. Each step is put through the one `comparison`.

Checking a change, running a test and checking against LangGraph differ only in where the transcript comes from and
in the backend.
"""
