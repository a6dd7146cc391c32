"""What the window shows with no project open."""
