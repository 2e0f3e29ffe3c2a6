"""Values that users write inside a name, such as the 6 of `blotto:coins=6`."""

import json
from typing import Any


def parse_value(text: str) -> Any:
    """Read a number, a truth value or a list. Anything else stays text."""
    for read in int, float, lambda word: json.loads(word.lower()):
        try:
            return read(text)
        except ValueError:
            continue
    return text
