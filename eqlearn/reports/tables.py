"""What there is to say about a game or a result, as tables that a page and a notebook share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from eqlearn.certificates.best_deviations import best_deviations
from eqlearn.certificates.findings import Names
from eqlearn.certificates.wording import confidence_words, qualified
from eqlearn.core.arrays import Floats, brief
from eqlearn.core.labels import shortened
from eqlearn.distributions import JointDistribution
from eqlearn.engine.run import Run
from eqlearn.games.base import ROUNDING, Game, is_discrete
from eqlearn.games.finite import is_tabular
from eqlearn.plays import distribution_of, likeliest, strategies_of
from eqlearn.point_clouds import PointCloud

MOST_ROWS = 12
_MOST_LISTED = 6

# Fields whose own names would not say whether they are bounds or estimates.
_NAMES = {
    "gap_bound": "gap, at most",
    "gap_estimate": "gap, estimated",
    "lower": "at least",
    "upper": "at most",
    "lower_per_player": "gain, at least",
    "upper_per_player": "gain, at most",
    "per_player": "best gain",
    "epsilon": "target gap",
    "payoffs": "mean payoff",
    "payoff_errors": "standard error",
    "estimate": "estimated",
    "failures": "calls repeated",
}
_GRID_NOTE = "Gaps are for deviations to points of the grid alone."
_BOUNDS = "gap_bound", "lower", "upper", "lower_per_player", "upper_per_player"
_TOLD_ELSEWHERE = "advice", "asymptotic", "observed_delays"
_LAST_UNLESS_ZERO = "failures", "payoff_errors"


class Table(NamedTuple):
    """Cells are plain text or numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    note: str = ""


def game_tables(game: Game) -> Iterator[Table]:
    facts: dict[str, Any] = {"players": game.players}
    if is_discrete(game):
        count = game.profile_count
        facts["profiles"] = count if count < 10**12 else f"about 1e{math.log10(count):.0f}"
        choices = [_listed(labels) for labels in game.action_labels[:MOST_ROWS]]
    else:
        choices = [shortened(repr(region), 80) for region in game.action_sets[:MOST_ROWS]]
    yield _facts(
        type(game).__name__ + f": {game.title}" * bool(game.title),
        facts,
        f"Read as {game.reading}." * bool(game.reading),
    )
    columns = {"actions": choices, "lowest payoff": game.bounds[:, 0], "highest payoff": game.bounds[:, 1]}
    yield _by_player("Players", game.player_labels, columns)
    if is_tabular(game) and game.players == 2 and max(game.shape) <= MOST_ROWS:
        rows = [
            [label, *(f"{mine:.4g}, {theirs:.4g}" for mine, theirs in game.payoffs[:, row].T)]
            for row, label in enumerate(game.action_labels[0])
        ]
        note = "{} picks a row and gets the first number; {} picks a column.".format(*game.player_labels)
        yield Table("Payoffs", ["", *game.action_labels[1]], rows, note)


def result_tables(result: Any, game: Game | None = None) -> Iterator[Table]:
    """Without the game, or a result that keeps its labels, actions go by their numbers."""
    game = game or getattr(result, "game", None)
    names = Names.of(game) if game else getattr(result, "names", None)
    joint, strategies = distribution_of(result), strategies_of(result)
    values = _values(result)
    facts = {name: value for name, value in values.items() if isinstance(value, Real | str | np.bool_)}
    if facts:
        yield _facts(
            type(result).__name__,
            facts,
            " ".join(
                filter(
                    None,
                    [
                        _standing(result),
                        _GRID_NOTE * bool(names and names.on_grid),
                        getattr(result, "advice", ""),
                    ],
                )
            ),
        )
    columns: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    players = len(strategies or next(iter(columns.values()), ()))
    labels = (names.players if names else getattr(result, "player_labels", None)) or [
        f"Player {i}" for i in range(players)
    ]
    if columns:
        yield _by_player("By player", labels, columns)
    if isinstance(result, Run):
        counts = {name.replace("_", " "): count for name, count in vars(result.feedback).items()}
        yield _by_player("Feedback", labels, counts)
    if strategies and ((names and names.discrete) or isinstance(joint, JointDistribution)):
        mixes = [_mix(strategy, names, player) for player, strategy in enumerate(strategies[:MOST_ROWS])]
        yield _by_player("Strategies", labels, {"likeliest actions": mixes})
    elif strategies:
        name = "mean point" if isinstance(joint, PointCloud) else "strategy"
        yield _by_player("Strategies", labels, {name: [brief(np.asarray(point)) for point in strategies]})
    if isinstance(joint, JointDistribution):
        yield _profiles(joint, names)
    if best := best_deviations(result, MOST_ROWS):
        gains = best.columns()
        yield Table(best.caption(), list(gains), list(zip(*gains.values(), strict=True)))


def _values(result: Any) -> dict[str, Any]:
    if isinstance(result, Run):
        gaps = result.history.pooled_gap
        found: dict[str, Any] = {"rounds": result.rounds, "replicas": result.replicas}
        found |= {} if gaps is None else {"pooled " * (result.replicas > 1) + "CCE gap": gaps[-1]}
        found |= {name: getattr(result, name) for name in ("payoffs", "regret", "discounted_regret")}
    elif isinstance(result, JointDistribution | PointCloud):
        found = {"support": len(result.weights)}
    else:
        names = (
            ["value", *(field.name for field in fields(result) if field.metadata.get("shown", True))]
            if is_dataclass(result)
            else []
        )
        found = {name: getattr(result, name, None) for name in names if name not in _TOLD_ELSEWHERE}
        extras = {name: found.pop(name, None) for name in _LAST_UNLESS_ZERO}
        found |= {name: value for name, value in extras.items() if value is not None and np.any(value)}
        if "gap_bound" in found and result.exact:
            found = {"gap": found.pop("gap_bound"), **found, "gap_estimate": None, "confidence": None}
    asymptotic = getattr(result, "asymptotic", False)
    return {
        qualified(_NAMES.get(name, name.replace("_", " ")), asymptotic and name in _BOUNDS): value
        for name, value in found.items()
    }


def _standing(result: Any) -> str:
    """Which numbers are exact."""
    if isinstance(result, Run):
        return "Exact for the rounds that were played; numbers by player are means over replicas."
    if getattr(result, "confidence", 1) < 1:
        return f"Bounds hold with {confidence_words(result)}. Other gaps and payoffs are estimates."
    if getattr(result, "exact", True):
        return "Exact for the play that is described, up to rounding." * hasattr(result, "exact")
    if hasattr(result, "confidence") or hasattr(result, "lower"):
        return "The bounds leave nothing to chance. Other gaps and payoffs may be estimates."
    return "Estimates: best replies were found by numerical search."


def _facts(title: str, facts: dict[str, Any], note: str = "") -> Table:
    return Table(title, list(facts), [list(facts.values())], note)


def _by_player(title: str, labels: Sequence[str], columns: dict[str, Any]) -> Table:
    rows = list(zip(labels[:MOST_ROWS], *columns.values(), strict=False))
    note = f"The first {len(rows)} of {len(labels):,} players." * (len(labels) > len(rows))
    return Table(title, ["player", *columns], rows, note)


def _action(names: Names | None, player: int, action: int) -> str:
    return names.actions[player][action] if names and names.actions else str(action)


def _listed(items: Sequence[str], total: int = 0) -> str:
    rest = (total or len(items)) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + f" and {rest:,} more" * (rest > 0)


def _mix(strategy: Floats, names: Names | None, player: int) -> str:
    if np.ndim(strategy) == 2:
        types = names.types[player] if names and names.types else range(len(strategy))
        likeliest_actions = zip(types, np.argmax(strategy, axis=1), strict=True)
        return _listed(
            [f"type {kind}: {_action(names, player, action)}" for kind, action in likeliest_actions]
        )
    used = np.count_nonzero(strategy > ROUNDING)
    order = np.argsort(-np.asarray(strategy), kind="stable")[: min(used, _MOST_LISTED)]
    return _listed(
        [f"{_action(names, player, action)} ({strategy[action]:.3g})" for action in order], int(used)
    )


def _profiles(joint: JointDistribution, names: Names | None) -> Table:
    profiles, weights = likeliest(joint)
    rows = [
        [weight, shortened(", ".join(_action(names, *choice) for choice in enumerate(profile)), 160)]
        for profile, weight in zip(profiles[:MOST_ROWS], weights, strict=False)
    ]
    rest = weights[MOST_ROWS:]
    note = f"The other {len(rest):,} profiles have {rest.sum():.4g} in all." * (len(rest) > 0)
    return Table("Likeliest profiles", ["probability", "profile"], rows, note)
