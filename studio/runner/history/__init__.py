"""A project's history as a whole: its threads and runs, and what is done to them. Start at `catalogue`."""
