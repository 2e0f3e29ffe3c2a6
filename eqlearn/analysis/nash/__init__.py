"""Nash equilibria of games that need not be zero-sum, given what each action pays."""
