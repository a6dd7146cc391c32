"""The Chat tab, for a graph whose state holds messages."""
