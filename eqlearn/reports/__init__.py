"""Results as tables, pages and CSV files. Only drawing a figure loads Matplotlib."""
