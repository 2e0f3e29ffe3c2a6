"""Methods for games on convex sets."""
