"""Compact convex action sets. One file for each kind."""

from eqlearn.sets.ball import Ball
from eqlearn.sets.base import ConvexSet
from eqlearn.sets.box import Box
from eqlearn.sets.polytope import Polytope
from eqlearn.sets.simplex import Simplex

__all__ = ["Ball", "Box", "ConvexSet", "Polytope", "Simplex"]
