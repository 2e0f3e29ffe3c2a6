"""Ways of finding play in games on convex sets."""
