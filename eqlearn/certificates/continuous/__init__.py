"""Bounds on best replies by concavity. docs/continuous.md proves them."""
