"""What an analyser may spend on the functions of a continuous game."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from eqlearn.core.arrays import Seed
from eqlearn.core.checks import generator, whole_number
from eqlearn.core.errors import InputError
from eqlearn.games.base import Game, require_game

if TYPE_CHECKING:
    from eqlearn.queries.opening import QueryJob

_QUERIES_EACH = 10**5
_Result = TypeVar("_Result")


class Allowance(NamedTuple):
    max_queries: int | None
    rng: Seed

    def spend(self, game: Game, searches: int, work: Callable[["QueryJob"], _Result]) -> _Result:
        """Do `work` in a job of its own. The default budget follows the number of `searches` in it."""
        from eqlearn.queries.opening import QueryJob
        from eqlearn.queries.samples import WRITE_SECONDS, Samples
        from eqlearn.queries.workers import Workers

        default = searches * _QUERIES_EACH
        limit = default if self.max_queries is None else whole_number(self.max_queries, "max_queries")
        return QueryJob(game, limit, generator(self.rng), False, Workers(), Samples(), WRITE_SECONDS).run(
            work
        )


def allowance_for(game: Game, max_queries: int | None, rng: Seed) -> tuple[Allowance, ...]:
    """The last argument of an analyser's method for a continuous game. Other methods have none."""
    require_game(game)
    if not game.discrete:
        return (Allowance(max_queries, rng),)
    if max_queries is not None and game.simulated:
        raise InputError(
            "an exact gap asks a simulator all that it needs; to keep to max_queries, use certify"
        )
    return ()
