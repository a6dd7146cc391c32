"""Breakpoints, and the ways of running that first ask the person something."""
