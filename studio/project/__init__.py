"""A project on disk: its graphs, its interpreter, and what is remembered about it."""
