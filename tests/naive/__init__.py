"""Slow, obvious versions of the algorithms, written from their formulas and sharing no code with eqlearn."""
