"""Figures. Each function takes Matplotlib axes, or makes them, and returns them."""
