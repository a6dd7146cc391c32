"""The worker behind `stepgraph serve`. Start at `main`."""
