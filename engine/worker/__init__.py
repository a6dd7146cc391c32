"""The process that runs a user's graph, and the protocol that it speaks."""
