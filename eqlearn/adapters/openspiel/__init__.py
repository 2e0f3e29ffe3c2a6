"""OpenSpiel's games, policies and bots."""
