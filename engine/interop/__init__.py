"""Where the engine meets LangChain. Nothing here imports it until a graph is used with it."""
