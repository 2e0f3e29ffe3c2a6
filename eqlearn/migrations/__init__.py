"""Everything that knows how an earlier release stored things. It works on plain data."""
