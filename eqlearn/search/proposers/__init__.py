"""Ways of finding play. None of them can make a bound false."""
