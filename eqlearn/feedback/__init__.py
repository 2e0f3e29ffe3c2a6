"""When players hear back, and what they hear."""
