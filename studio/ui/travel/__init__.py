"""Threads, their branches, and comparing them."""
