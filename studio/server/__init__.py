"""LangGraph's server API, as a thin front on `studio.runner.serving`. Start at `app`."""
