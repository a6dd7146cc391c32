"""Saving a thread as a file, and looking at one that was saved so."""
