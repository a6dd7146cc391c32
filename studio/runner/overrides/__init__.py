"""What a person gives a run besides its input: presets and their secrets, pins, and decisions on tool calls."""
