"""What each kind of game answers to the analysers that take any game. One file for each kind."""
