"""One file for each topic. Its `rows()` yields the results."""
