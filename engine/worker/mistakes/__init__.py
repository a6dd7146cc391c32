"""Notices mistakes that raise nothing, as a watched run makes them. Start at `detector.py`."""
