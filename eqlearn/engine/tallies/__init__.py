"""The record of play: sums for each replica, and the joint distribution of all."""
