"""Questions about a thread: who wrote a value, why a task ran, what went wrong, where two branches part."""
