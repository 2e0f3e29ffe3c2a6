"""Methods for matrix games."""
