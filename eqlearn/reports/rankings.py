"""The tables and figures of a ranking."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from eqlearn.games.base import Game
from eqlearn.reports.tables import Table

if TYPE_CHECKING:
    import pandas as pd

_MOST_AGENTS = 200


def ranking_rows(ranking: "pd.DataFrame") -> Iterator[list[Any]]:
    """Yield a header, and then a row for each agent."""
    yield ["agent", *ranking.columns]
    yield from map(list, ranking.itertuples())


def ranking_tables(ranking: "pd.DataFrame") -> Iterator[Table]:
    header, *rows = ranking_rows(ranking.head(_MOST_AGENTS))
    notes = [
        f"The first {len(rows)} of {len(ranking):,} agents." * (len(ranking) > len(rows)),
        "A rating is the expected result against the equilibrium mix, less the value of the game, "
        f"{ranking.attrs['value']:.4g}. Intervals: {ranking.attrs['intervals']}.",
    ]
    yield Table("Ranking", header, rows, " ".join(notes).strip())
    if pairings := ranking.attrs["next_pairings"]:
        yield Table("Pairings that would tell most", ["agent", "opponent"], pairings)


def ranking_figures(game: Game, ranking: "pd.DataFrame") -> Iterator[tuple[str, Callable[..., object]]]:
    from eqlearn import plots

    yield "Each agent's rating.", partial(plots.ratings, ranking)
    yield "The mean result of each pairing.", partial(plots.head_to_head, game, ranking)
