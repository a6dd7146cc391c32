"""Turns what a person typed into values of the state's own types: forms, inputs and edits."""
