"""One file for each subcommand, named after it and defining `command`. Each imports its work lazily."""
