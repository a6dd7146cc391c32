"""The long-term store of a debugged run, which follows its branch. Start at `branch_store.py`."""
