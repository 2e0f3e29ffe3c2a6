"""Which figures suit a result."""

from collections.abc import Callable, Iterator
from functools import partial, singledispatch
from os import PathLike
from typing import Any

from eqlearn import plots
from eqlearn.distributions import JointDistribution
from eqlearn.engine.run import Run
from eqlearn.games.base import Game
from eqlearn.games.finite import FiniteGame
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.plays import (
    ResultLike,
    distribution_of,
    is_ranking,
    likeliest,
    require_match,
    strategies_of,
)
from eqlearn.plots.saving import save_figure
from eqlearn.reports.destinations import FIGURES, checked_path
from eqlearn.reports.rankings import ranking_figures

_REGION_PROFILES = 2500  # Past this, the programs for the region could take longer than the result did.

Figures = Iterator[tuple[str, Callable[..., object]]]


def figures(game: Game, result: Any) -> Figures:
    """Captions, each with a function of `ax` that draws its figure. The main one comes first."""
    if is_ranking(result):
        yield from ranking_figures(game, result)
        return
    joint, played = distribution_of(result), isinstance(result, Run)
    if hasattr(result, "plot") and (played or result.queries or not game.empirical):
        yield "How play converged.", result.plot
    if played and not game.bayesian:
        yield "The paths of the ergodic averages.", partial(plots.strategy_paths, game, result)
    if joint is not None and not _diffuse(game, joint):
        yield "The joint distribution.", partial(plots.joint_distribution, game, joint)
    if strategies := strategies_of(result):
        yield "Each player's own strategy.", partial(plots.strategies, game, strategies)
    if getattr(result, "intervals", None):
        yield "What the best deviations gain.", partial(plots.deviations, result)
    yield from _figures_of_kind(game, result)
    if played and (result.history.outstanding.any() or result.feedback.discarded.any()):
        yield "Feedback that was still on its way.", partial(plots.outstanding, result)
        yield "What became of the samples.", partial(plots.feedback, result)


@singledispatch
def _figures_of_kind(game: Game, result: Any) -> Figures:
    """Yield the figures that only one kind of game has."""
    yield from ()


@_figures_of_kind.register
def _network(game: PolymatrixGame, result: Any) -> Figures:
    if play := distribution_of(result) or strategies_of(result):
        yield "What each player gains by deviating.", partial(plots.network_gaps, game, play)


@_figures_of_kind.register
def _region(game: FiniteGame, result: Any) -> Figures:
    small = game.tabular and game.players > 1 and game.profile_count <= _REGION_PROFILES
    if small and distribution_of(result) is not None and hasattr(result, "payoffs"):
        yield "What coarse correlated equilibria can pay.", partial(plots.payoff_region, game, result)


def _diffuse(game: Game, joint: Any) -> bool:
    """Whether a list of the likeliest profiles would show next to nothing."""
    return game.players > 2 and isinstance(joint, JointDistribution) and likeliest(joint)[1][0] < 0.02


def save_plot(game: Game, result: ResultLike, path: str | PathLike[str]) -> None:
    """Save a result's main figure: its convergence, play or best deviations.

    Parameters
    ----------
    game
        The game that the result is of.
    result
        As in `save_report`.
    path
        A `.png`, `.pdf` or `.svg` file.
    """
    target = checked_path(path, FIGURES)
    require_match(game, result)
    _, draw = next(figures(game, result))
    save_figure(draw, target)
