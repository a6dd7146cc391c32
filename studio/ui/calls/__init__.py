"""Calls to models and tools: the tab that shows them, and the card on which a recorded replay asks before one."""
