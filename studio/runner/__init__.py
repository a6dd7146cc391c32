"""Runs graphs in workers and reads their threads. All three fronts stand on this. Start at `runner`."""
