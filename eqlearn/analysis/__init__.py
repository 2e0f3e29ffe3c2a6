"""Gaps, distances, equilibrium programs and certificates. Nothing here imports the engine."""
