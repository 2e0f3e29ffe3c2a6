"""The best coarse correlated, or correlated, equilibrium by some objective."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.analysis.dense import from_vector
from eqlearn.analysis.gaps import cce_gap
from eqlearn.analysis.known_payoffs import as_table
from eqlearn.analysis.matrices.minimax import minimax
from eqlearn.analysis.programs.checked import minimise
from eqlearn.analysis.programs.incentives import Incentives, require_program_fits
from eqlearn.analysis.programs.objectives import Euclidean, LinearCost, Objective, RelativeEntropy
from eqlearn.analysis.programs.plain import UserObjective
from eqlearn.analysis.programs.pruning import Pruned, possible_cells, ties_of
from eqlearn.analysis.programs.scaling import largest, middle, normalised
from eqlearn.analysis.swaps import ce_gap
from eqlearn.core.arrays import Floats, Integers, brief, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError, SolverError
from eqlearn.core.hooks import Displayed
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.games.finite import FiniteGame

Goal = str | ArrayLike | Callable[[Any], Any]

_NAMED: dict[str, Callable[[Floats, bool], Objective]] = {
    "max_welfare": lambda payoffs, coarse: _weighted_payoffs(payoffs, np.ones(len(payoffs)), coarse),
    "min_welfare": lambda payoffs, coarse: _weighted_payoffs(payoffs, -np.ones(len(payoffs)), coarse),
    "max_entropy": lambda payoffs, coarse: RelativeEntropy(_uniform(payoffs)),
    "max_gini": lambda payoffs, coarse: Euclidean(_uniform(payoffs)),
}
"""From the payoffs [player, cell] of the cells that may be played."""


@dataclass(frozen=True, eq=False)
class Equilibrium(Displayed):
    """An optimal equilibrium, checked against a duality bound. Numbers are exact, up to rounding.

    Attributes
    ----------
    welfare
        The sum of the players' expected `payoffs`.
    gap
        The largest gain from deviating: 0, or the slack that was allowed, up to the solvers' tolerance.
    """

    distribution: JointDistribution
    welfare: float
    payoffs: Floats
    gap: float

    def __repr__(self) -> str:
        return (
            f"Equilibrium(welfare={self.welfare:.9g}, payoffs={brief(self.payoffs)}, gap={self.gap:.3g}, "
            f"support={len(self.distribution.weights):,})"
        )


@dataclass(frozen=True, eq=False)
class Price:
    """What selfishness costs.

    Attributes
    ----------
    value
        At least 1. It compares `optimum` with the welfare of `equilibrium`.
    optimum
        The highest welfare of any profile.
    """

    value: float
    optimum: float
    equilibrium: Equilibrium

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        welfare = self.equilibrium.welfare
        return f"Price(value={self.value:.6g}, optimum={self.optimum:.6g}, welfare={welfare:.6g})"


def solve_cce(game: Game, objective: Goal = "max_welfare", epsilon: ArrayLike = 0) -> Equilibrium:
    """The coarse correlated equilibrium that is best by `objective`.

    Parameters
    ----------
    game
        A game with finitely many actions, whose payoffs are known or deterministic.
    objective
        "max_welfare", "min_welfare", "max_entropy" or "max_gini". Or something to maximise: a weight for
        each player's payoff; a value for each profile, of shape (A1, ..., AN); or a function from the
        CVXPY variable of all probabilities, in the order of `ravel`, to a concave expression.
    epsilon
        The `cce_gap` that is allowed, in the game's units: one number, or one for each player.

    Returns
    -------
    Equilibrium
    """
    return _solve(as_table(game), objective, epsilon, swaps=False)


def solve_ce(game: Game, objective: Goal = "max_welfare", epsilon: ArrayLike = 0) -> Equilibrium:
    """Find the correlated equilibrium that is best by `objective`.

    Parameters
    ----------
    game, objective
        As in `solve_cce`.
    epsilon
        The `ce_gap` that is allowed: one number, or one for each player.

    Returns
    -------
    Equilibrium
    """
    return _solve(as_table(game), objective, epsilon, swaps=True)


def price_of_anarchy(game: Game, concept: str = "cce") -> Price:
    """Divide the highest welfare of any profile by that of the worst equilibrium.

    Where no welfare is positive, payoffs count as costs: the equilibrium's cost over the least cost.

    Parameters
    ----------
    game
        As in `solve_cce`. For a noisy simulator, or a game too large to list, use `equilibrium_range`.
    concept
        "cce" or "ce".

    Returns
    -------
    Price
    """
    return _price(game, "min_welfare", concept)


def price_of_stability(game: Game, concept: str = "cce") -> Price:
    """Divide the highest welfare of any profile by that of the best equilibrium.

    Parameters
    ----------
    game, concept
        As in `price_of_anarchy`.

    Returns
    -------
    Price
    """
    return _price(game, "max_welfare", concept)


def _solve(game: FiniteGame, goal: Goal, epsilon: ArrayLike, swaps: bool) -> Equilibrium:
    slack = finite_array(epsilon, "epsilon")
    if slack.shape not in {(), (game.players,)} or (slack < 0).any():
        raise InputError(f"epsilon must be a number of at least 0, or one for each player, not {epsilon!r}")
    slack = np.broadcast_to(slack, game.players)
    require_program_fits(game, more_tables=3)  # Those of the guess, which can take long to find.
    guess = _nash_if_welfare_is_constant(game) if isinstance(goal, str) and "_welfare" in goal else None
    p = (
        _among_possible(game, goal)
        if swaps and guess is None and not (slack.any() or callable(goal))
        else None
    )
    if p is None:
        p = minimise(
            lambda coarse: (Incentives(game, swaps, slack, coarse), _objective(game, goal, coarse)), guess
        ).p
    joint, likeliest = from_vector(p, game.shape), p.argmax()
    tables = game.payoffs.reshape(game.players, -1)
    used = np.flatnonzero(p)
    payoffs = np.array([own[likeliest] + (own[used] - own[likeliest]) @ p[used] for own in tables])
    gap = (ce_gap if swaps else cce_gap)(game, joint)
    return Equilibrium(joint, float(payoffs.sum()), frozen(payoffs), gap.value)


def _among_possible(game: FiniteGame, goal: Goal) -> Floats | None:
    """The best CE, if some profiles can be ruled out first."""
    if (cells := possible_cells(game, ties := ties_of(game))) is None:
        return None
    p = np.zeros(game.profile_count)
    with suppress(SolverError):
        p[cells] = minimise(
            lambda coarse: (Pruned(game, cells, ties, coarse), _objective(game, goal, coarse, cells))
        ).p
    return p if p.any() else None


def _nash_if_welfare_is_constant(game: FiniteGame) -> Floats | None:
    """Every equilibrium then ties, which slows the linear program down, and this one is quick to find."""
    if (
        game.players != 2
        or _weighted_payoffs(game.payoffs.reshape(2, -1), np.ones(2), coarse=True).costs.any()
    ):
        return None
    return np.outer(*minimax(game.payoffs[0])).ravel()


def _objective(
    game: FiniteGame, goal: Goal, coarse: bool, cells: Integers | slice = slice(None)
) -> Objective:
    payoffs = game.payoffs.reshape(game.players, -1)[:, cells]
    if isinstance(goal, str):
        if goal not in _NAMED:
            raise InputError(f"unknown objective {goal!r}; choose from {', '.join(_NAMED)}")
        return _NAMED[goal](payoffs, coarse)
    if callable(goal):
        return UserObjective(goal, game.profile_count)
    values = finite_array(goal, "objective")
    if values.shape == game.shape:
        return LinearCost(normalised(-values.ravel()[cells], coarse))
    if values.shape == (game.players,):
        return _weighted_payoffs(payoffs, values, coarse)
    raise InputError(
        f"a linear objective needs a weight for each of the {game.players} players, or a value for each "
        f"profile in shape {game.shape}, but it has shape {values.shape}"
    )


def _weighted_payoffs(payoffs: Floats, weights: Floats, coarse: bool) -> LinearCost:
    costs, shares = np.zeros(payoffs.shape[1]), weights / (largest(weights) or 1) / len(payoffs)
    for share, table in zip(shares, payoffs, strict=True):
        costs -= share * (table - middle(table))
    if largest(costs) <= 1e-15 * (
        np.abs(shares) @ np.ptp(payoffs, axis=1)
    ):  # A constant sum, but for rounding.
        costs[:] = 0
    return LinearCost(normalised(costs, coarse))


def _uniform(payoffs: Floats) -> Floats:
    return np.full(payoffs.shape[1], 1 / payoffs.shape[1])


def _price(given: Game, goal: str, concept: str) -> Price:
    try:
        game = as_table(given)
    except InputError as error:
        if not (getattr(given, "discrete", False) and not given.adversarial):
            raise
        raise InputError(
            f"{error}. equilibrium_range finds the lowest and highest welfare without it"
        ) from None
    if concept not in ("cce", "ce"):
        raise InputError(f'concept must be "cce" or "ce", not {concept!r}')
    found = _solve(game, goal, 0, swaps=concept == "ce")
    welfares = game.payoffs.sum(axis=0)
    optimum = float(welfares.max())
    noise = 1e-12 * float(np.abs(found.payoffs).sum()) + 1e-15 * float(np.abs(game.bounds).sum())
    best, reached = (0.0 if abs(welfare) <= noise else welfare for welfare in (optimum, found.welfare))
    if reached < 0 < best:
        raise InputError(
            f"the highest welfare is {best:g} and the equilibrium's is {reached:g}; "
            "a price is a ratio, so shift the payoffs until both have one sign"
        )
    low, high = sorted([abs(best), abs(reached)])
    return Price(high / low if low else np.inf if high else 1.0, optimum, found)
