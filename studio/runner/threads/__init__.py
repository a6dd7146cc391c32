"""One thread, read from history with no worker and no user code. Start at `thread`, then `moment`."""
