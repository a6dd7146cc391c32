"""Runs graphs in workers and reads their threads. The window and the command line are fronts on this."""
