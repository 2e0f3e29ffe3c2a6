"""Users' labels, made fit to show."""

import math


def printable(text: str) -> str:
    """Escape control characters, so that a label cannot drive a terminal or reorder the text around it."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def shortened(text: str, longest: int) -> str:
    """Drop the middle, since labels that share a beginning differ at the end."""
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[len(text) - (longest - 1) // 2 :]}"


def number_text(number: float) -> str:
    """Write a number for a table. NaN is "unknown", and an infinite bound is "no limit"."""
    return "unknown" if math.isnan(number) else "no limit" if math.isinf(number) else f"{number:.6g}"
