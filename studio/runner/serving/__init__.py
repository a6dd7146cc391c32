"""Runs many threads at once for a server, and shares them with other servers. Start at `dispatcher`."""
