"""Where to sample, and the guesses that take variance out of the samples. No bound rests on a guess."""
