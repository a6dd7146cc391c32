"""Reading, comparing and describing the tagged JSON trees that hold state."""
