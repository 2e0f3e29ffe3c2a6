"""The gaps of play in a continuous game, for the report of a result that does not hold them."""

from collections.abc import Iterator
from typing import Any

from eqlearn.certificates.certify import certify
from eqlearn.certificates.findings import Findings
from eqlearn.core.errors import EqlearnError
from eqlearn.games.base import Game
from eqlearn.plays import distribution_of, strategies_of
from eqlearn.reports.tables import Table

_MOST_QUERIES, _LEAST_QUERIES = 20_000, 500


def gap_tables(game: Game, result: Any, max_queries: int | None = None) -> Iterator[Table]:
    """Certify the play. By default that takes no more queries than a run has made, or a thousand."""
    if game.discrete or game.adversarial or isinstance(result, Findings) or not hasattr(game, "oracle"):
        return
    plays = {
        "CCE gap of the play": distribution_of(result),
        "Nash gap of the mean points": strategies_of(result),
    }
    played = getattr(result, "rounds", 0) * getattr(result, "replicas", 1)
    queries = min(max(played // 2, _LEAST_QUERIES), _MOST_QUERIES)
    if max_queries is not None and not (queries := max_queries // len(plays)):
        return
    try:
        found = {
            name: certify(game, play, max_queries=queries, rng=0) for name, play in plays.items() if play
        }
    except EqlearnError as error:
        yield Table("Gaps", ["gap"], [["unknown"]], f"{error}.")
        return
    rows = [[name, gap.lower, gap.estimate, gap.upper, gap.confidence] for name, gap in found.items()]
    asked = sum(gap.queries for gap in found.values())
    note = f"From {asked:,} more queries, made for this report." * bool(asked)
    yield Table("Gaps", ["gap", "at least", "estimated", "at most", "confidence"], rows, note)
