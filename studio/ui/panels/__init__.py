"""The parts of the window around the canvas. Each reads the session, and redraws when it signals."""
