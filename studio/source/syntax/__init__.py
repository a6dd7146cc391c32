"""Any Python file: its text and tree, what its names stand for, and where they lead in other files."""
