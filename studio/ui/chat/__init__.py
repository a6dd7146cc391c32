"""Talking to a graph whose state holds messages."""
