"""Files as a person types in them: exact text, undo, recovery and completion. No Qt."""
