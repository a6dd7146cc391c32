"""A Pregel engine that speaks LangGraph's API. It imports only the standard library when it loads."""
