"""Other ways to run a match: on a pool, on a cluster, live, or from a checkpoint."""
