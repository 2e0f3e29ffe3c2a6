"""The way from a profile to its payoffs: the budget, the samples and the workers."""
