"""What every layer uses: arrays, checks, errors, archives and progress."""
