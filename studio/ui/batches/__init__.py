"""The Batch tab: running a file of inputs, and reading, comparing and exporting the results."""
