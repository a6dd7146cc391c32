"""Turns what a person does on the canvas, with the mouse or a command, into edits of the graph."""
