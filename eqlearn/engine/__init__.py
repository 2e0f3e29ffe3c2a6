"""The round loop, pending feedback, the record of play, and the drivers that run them."""
