"""The long-term store, from outside any run."""
