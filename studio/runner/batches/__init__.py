"""Runs a file of inputs as a batch, a thread to a row, and keeps, compares and exports the results."""
