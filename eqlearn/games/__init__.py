"""What is played. One file for each kind of game."""
