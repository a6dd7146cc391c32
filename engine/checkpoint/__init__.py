"""History: a tree of checkpoints, stored as differences in tagged JSON."""
