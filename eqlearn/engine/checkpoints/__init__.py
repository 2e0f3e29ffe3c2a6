"""Keeping a run of `simulate` in a file, and resuming it."""
