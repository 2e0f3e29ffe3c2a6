"""Minimise a convex function of a distribution p, subject to linear constraints G p <= h.

G has a row for each deviation and a column for each profile, or "cell". Every method yields candidates
that carry multipliers of the rows, and `checked.minimise` returns only one that they prove optimal.
"""
