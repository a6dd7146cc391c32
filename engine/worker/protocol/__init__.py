"""What the runner and a worker say to each other, as frozen records. `wire` lists them all, and writes each as a line.

Requests are flat but for their settings, so the worker can read them with the standard library alone. The state of a
debugged run never travels in events: the runner reads it from history.
"""
