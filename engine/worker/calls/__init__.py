"""Stands between a program and each model or tool that it calls through LangChain.

`hook.intercept()` puts it there, and `switch.routed_to(switch)` says who decides, for each `Request`, whether it is
given a recorded `Response`, goes live, or is refused. `library.Library` finds responses among records, wherever they
were kept. Nothing here knows of the run loop, so it works the same under LangGraph or with no graph at all, and nothing
here imports a part of LangChain that the program has not.

Calls are caught at the methods that providers and tools implement. Everything that LangChain does around those, such as
callbacks, retries, fallbacks, parsing and validation, runs as it would in a live call.
"""
