"""Certificates: bounds on a gap from simulator queries alone."""
