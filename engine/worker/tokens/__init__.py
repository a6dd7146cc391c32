"""Shows models' replies while they are being written. Start at `sender.py`."""
