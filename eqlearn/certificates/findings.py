"""What every result with a bound on a gap can tell, by the user's labels."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eqlearn.certificates.evidence import Play
from eqlearn.concepts.deviations import ALWAYS
from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.errors import InputError
from eqlearn.core.hooks import Displayed, Saveable
from eqlearn.distributions import JointDistribution
from eqlearn.games.base import Game
from eqlearn.games.bayesian import is_bayesian
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

    from eqlearn.certificates.audit import GapBound


@dataclass(frozen=True)
class Names:
    """The labels of a game. `actions` is None if they go by their numbers, or are not `discrete`."""

    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...] | None
    discrete: bool
    on_grid: bool = False
    types: tuple[tuple[str, ...], ...] | None = None

    @classmethod
    def of(cls, game: Game) -> Self:
        return cls(
            game.player_labels,
            game.given_action_labels,
            game.discrete,
            game.is_grid,
            game.type_labels if is_bayesian(game) else None,
        )

    def of_told(self, players: Integers, told: Integers) -> list[str]:
        """Name what players are told: their types if they have any, and else recommended actions."""
        return replace(self, actions=self.types or self.actions).of_actions(players, told)

    def of_actions(self, players: Integers, actions: Integers) -> list[str]:
        if self.actions is None:
            return list(map(str, actions.tolist()))
        return [self.actions[player][action] for player, action in zip(players, actions, strict=True)]


@dataclass(frozen=True, eq=False)
class GainIntervals:
    """An entry for each deviation. `actions` is None if each stands for a player's best reply."""

    players: Integers
    actions: Integers | None
    told: Integers | None
    gains: Floats
    lows: Floats
    highs: Floats

    @classmethod
    def of(cls, game: Game, bound: "GapBound") -> Self:
        evidence, deviations = bound.evidence, bound.evidence.deviations
        lows, highs = evidence.intervals(bound.split)
        highs = np.minimum(highs, bound.upper)
        lows = np.minimum(lows, highs)
        actions = deviations.actions if game.discrete and deviations.shape == game.sizes else None
        told = deviations.told if (deviations.told != ALWAYS).any() else None
        return cls(deviations.players, actions, told, np.clip(evidence.estimates, lows, highs), lows, highs)


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings(Displayed, Saveable):
    """The part that `Certificate` and the results of searches share.

    Attributes
    ----------
    payoff_errors
        The standard errors of `payoffs`: 0 where those are exact, and NaN where they are unknown.
    asymptotic
        Whether the game has no bounds, so that the confidence is reached only in the limit of many samples.
    failures
        How many calls failed or timed out, and were repeated.
    samples
        All that the simulator has answered, in this call and before it. `save` leaves them out.
    """

    payoff_errors: Floats | None = None
    asymptotic: bool = False
    failures: int = 0
    names: Names | None = None
    intervals: GainIntervals | None = None
    samples: Samples = field(default_factory=Samples, metadata={"saved": False})

    @property
    def on_grid(self) -> bool:
        """Whether the game is a grid of a continuous one. The bounds then leave out points off the grid."""
        return bool(self.names and self.names.on_grid)

    def deviations(self) -> "pd.DataFrame":
        """What each deviation gains, best first: the columns are player, action, gain, low and high.

        `gain` is an estimate unless the result is exact. The intervals from `low` to `high` all hold together
        with the bound on the gap. For a CE, a column `told` has the action that each replaces.
        In a Bayesian game a column `type` says when it is played, and its gain is weighted by that type's
        chance. Where players share their samples, the first of each role stands for all.

        Returns
        -------
        pandas.DataFrame
        """
        import pandas as pd

        if self.intervals is None or self.names is None:
            raise InputError("this result was saved without its deviations; certify its play to get them")
        found, names = self.intervals, self.names
        columns: dict[str, Any] = {"player": np.array(names.players, object)[found.players]}
        if found.told is not None:
            columns["type" if names.types else "told"] = names.of_told(found.players, found.told)
        columns["action"] = (
            "best reply" if found.actions is None else names.of_actions(found.players, found.actions)
        )
        table = pd.DataFrame(columns | {"gain": found.gains, "low": found.lows, "high": found.highs})
        return table.sort_values(["gain", "high"], ascending=False, kind="stable", ignore_index=True)

    def _frame(self, play: Play) -> "pd.DataFrame":
        import pandas as pd

        if self.names and self.names.types and isinstance(play, list):
            rows = [
                (player, *place) for player, table in enumerate(play) for place in np.ndindex(table.shape)
            ]
            owners, types, actions = np.array(rows).T
            labels = {
                "type": self.names.of_told(owners, types),
                "action": self.names.of_actions(owners, actions),
            }
            chances = {"probability": np.concatenate(play, axis=None)}
            return pd.DataFrame({"player": np.array(self.names.players, object)[owners]} | labels | chances)
        sizes = list(map(len, play)) if isinstance(play, list) else getattr(play, "sizes", None) or play.shape  # type: ignore[union-attr]
        players = tuple(f"Player {player}" for player in range(len(sizes)))
        names = self.names or Names(players, None, not isinstance(play, PointCloud))
        owners = np.repeat(np.arange(len(sizes)), sizes)
        labels, places = (
            np.array(names.players, object)[owners],
            np.concatenate([range(size) for size in sizes]),
        )
        if isinstance(play, list):
            what, value = ("action", "probability") if names.discrete else ("coordinate", "value")
            entries = names.of_actions(owners, places) if names.discrete else places
            return pd.DataFrame({"player": labels, what: entries, value: np.concatenate(play)})
        if isinstance(play, JointDistribution):
            by_player = enumerate(play.profiles.T)
            columns = [
                (names.players[i], names.of_actions(0 * actions + i, actions)) for i, actions in by_player
            ]
        else:
            axes = [
                label if sizes[i] == 1 else f"{label}[{k}]"
                for label, i, k in zip(labels, owners, places, strict=True)
            ]
            columns = list(zip(axes, play.profiles.T, strict=True))
        series = [pd.Series(values, name=name) for name, values in [*columns, ("probability", play.weights)]]
        return pd.concat(series, axis=1).iloc[np.argsort(-play.weights, kind="stable")].reset_index(drop=True)


def findings_of(game: Game, bound: "GapBound", samples: Samples, failures: int) -> dict[str, Any]:
    """The fields of `Findings`, and `payoffs`."""
    payoffs, errors = bound.evidence.payoffs()
    return {
        "payoffs": frozen(payoffs),
        "payoff_errors": frozen(errors),
        "asymptotic": bound.evidence.asymptotic,
        "failures": failures,
        "names": Names.of(game),
        "intervals": GainIntervals.of(game, bound),
        "samples": getattr(game, "samples", samples) if game.empirical else samples,
    }
