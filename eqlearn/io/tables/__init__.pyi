from .options import TableOptions
from .reading import format_table, parse_table, read_frame, read_table

__all__ = ["TableOptions", "format_table", "parse_table", "read_frame", "read_table"]
