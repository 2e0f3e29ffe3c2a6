"""The words for a bound on a gap, which commands, pages and figures share."""

import math
from typing import Any


def qualified(heading: str, asymptotic: bool) -> str:
    """Mark the heading of a bound that holds only in the limit of many samples."""
    return f"{heading} (asymptotic)" if asymptotic else heading


def confidence_words(result: Any) -> str:
    """Say how sure a result's bounds are, as in "95% confidence"."""
    return qualified(f"{100 * result.confidence:.10g}% confidence", getattr(result, "asymptotic", False))


def gap_sentence(result: Any, gap_name: str) -> str:
    """State the bound of a search's result, with the estimate beside it."""
    gap_name += " on the grid" * result.on_grid
    if result.exact:
        return f"{gap_name} {result.gap_bound:.4g}, computed exactly"
    estimate = "" if math.isnan(result.gap_estimate) else f"; the estimate is {result.gap_estimate:.4g}"
    if math.isinf(result.gap_bound):
        return f"{gap_name} without {'an asymptotic' if result.asymptotic else 'a'} bound so far{estimate}"
    chance = f" with {confidence_words(result)}" if result.confidence < 1 else ""
    return f"{gap_name} at most {result.gap_bound:.4g}{chance}{estimate}"
