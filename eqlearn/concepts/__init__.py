"""Concepts of equilibrium, each as a set of deviations."""
