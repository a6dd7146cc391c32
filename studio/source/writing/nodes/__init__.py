"""Adds, renames and removes nodes, and sets their options."""
