"""Finding equilibria: proposers offer play, and one loop has it audited."""
