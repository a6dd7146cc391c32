"""The process that runs a user's graph. Start at `main.py`, which hands each run and edit to the `host`."""
