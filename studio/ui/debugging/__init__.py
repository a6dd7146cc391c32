"""Running, stepping and breakpoints. Start at `stepping`."""
