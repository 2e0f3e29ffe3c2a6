"""The result of `simulate`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, cast

from eqlearn.core.arrays import Floats, Integers, brief
from eqlearn.core.hooks import Displayed, Saveable, call_hook
from eqlearn.distributions import JointDistribution
from eqlearn.point_clouds import PointCloud
from eqlearn.queries.samples import Samples

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Feedback:
    """What became of each player's samples. `used + missing + discarded` is the number of rounds.

    Attributes
    ----------
    missing
        Those still on their way at the end, the last round's among them.
    discarded
        Those that arrived, but that the learner ignored.
    total_delay
        D: the sum over rounds s of min(d_s, T - s + 1).
    """

    used: Integers
    missing: Integers
    discarded: Integers
    total_delay: Integers


@dataclass(frozen=True, eq=False)
class Curve:
    """A quantity at each round of a history: its mean, standard deviation and range over replicas."""

    mean: Floats
    std: Floats
    low: Floats
    high: Floats

    def __repr__(self) -> str:
        return f"Curve(shape={self.mean.shape}, last mean={brief(self.mean[-1])})"


@dataclass(frozen=True, eq=False)
class ByReplica:
    """Each replica's own numbers, for error bars. What the game does not reveal is None.

    In a `Run` the first axis is the replica. In a `History` the round comes first, and the replica second.

    Attributes
    ----------
    strategies
        For each player, its ergodic averages.
    payoffs, regret, discounted_regret
        As in `Run`, with the player as the last axis.
    cce_gap, nash_gap
        As in `History`.
    tracked
        With `by_replica=True`: the values of the `track` functions on each replica's own record of play.
    """

    strategies: list[Floats]
    payoffs: Floats
    regret: Floats | None = None
    discounted_regret: Floats | None = None
    cce_gap: Floats | None = None
    nash_gap: Floats | None = None
    tracked: Mapping[str, Floats] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"ByReplica({' x '.join(map(str, self.payoffs.shape[:-1]))}: {_contents(self)})"


@dataclass(frozen=True, eq=False)
class History:
    """The run at log-spaced rounds, in the game's units. What the game does not reveal is None.

    Attributes
    ----------
    cce_gap
        Of each replica's own record of play.
    pooled_gap
        The CCE gap of the record that is averaged over replicas. It is at most `cce_gap.mean`.
    nash_gap
        Of each replica's ergodic averages, in two-player tables, bandits, polymatrix and quadratic games.
    regret, discounted_regret, payoffs
        As in `Run`, with a column for each player.
    strategies
        For each player, its ergodic average in each row.
    tracked
        The values of the functions given to `simulate` as `track`.
    outstanding
        For each player, how many earlier rounds it had not yet heard of when the round was played.
    iterates
        With `iterates=True`: for each player, its mixed strategy or central point in each of these rounds,
        in the first replica.
    by_replica
        With `by_replica=True`: each replica's own numbers in each of these rounds.
    """

    rounds: Integers
    cce_gap: Curve | None
    pooled_gap: Floats | None
    nash_gap: Curve | None
    regret: Curve | None
    discounted_regret: Curve | None
    payoffs: Curve
    strategies: list[Floats]
    tracked: Mapping[str, Floats]
    outstanding: Integers
    iterates: list[Floats] | None = None
    by_replica: ByReplica | None = None

    def __repr__(self) -> str:
        return f"History({len(self.rounds)} rounds up to {self.rounds[-1]:,}: {_contents(self)})"


@dataclass(frozen=True, eq=False)
class Run(Displayed, Saveable):
    """What the learners did. Numbers are in the game's units, and exact for the rounds that were played.

    Attributes
    ----------
    distribution
        The discounted ergodic distribution: the weighted record of play, averaged over replicas.
    total_weight
        W, the sum of the rounds' weights. By default round 1 has weight 1.
    observed_delays
        With an executor, unless delays were set: after how many rounds each round's feedback was heard.
        One that the end of the run cut short counts up to the round after the last.
    samples
        What a simulator answered, if Python called it, before a resumption too. `save` leaves them out.
    failures
        How many calls failed or timed out, and were made again.
    by_replica
        Each replica's own numbers at the end. None in a result that 0.1.0 saved.
    """

    rounds: int
    replicas: int
    distribution: JointDistribution | PointCloud
    total_weight: float
    history: History
    feedback: Feedback
    player_labels: tuple[str, ...]
    observed_delays: Integers | None = None
    samples: Samples = field(default_factory=Samples, metadata={"saved": False})
    failures: int = 0
    by_replica: ByReplica | None = None

    @property
    def strategies(self) -> list[Floats]:
        """Each player's discounted ergodic average."""
        return [path[-1] for path in self.history.strategies]

    @property
    def payoffs(self) -> Floats:
        """Each player's weighted mean payoff."""
        return self.history.payoffs.mean[-1]  # type: ignore[no-any-return]

    @property
    def regret(self) -> Floats | None:
        """How much more each player's best fixed action would have earned in all, as a mean over replicas."""
        return _last(self.history.regret)

    @property
    def discounted_regret(self) -> Floats | None:
        """The same with weighted rounds, divided by W. With one replica it is each player's CCE gain."""
        return _last(self.history.discounted_regret)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how the run converged.

        Parameters
        ----------
        ax
            The axes to draw on. By default, those of a new figure.

        Returns
        -------
        Axes
        """
        return cast("Axes", call_hook("plot_run", self, ax))

    def __repr__(self) -> str:
        gaps = self.history.pooled_gap
        gap = "" if gaps is None else f", cce_gap={gaps[-1]:.4g}"
        return f"Run(rounds={self.rounds:,}, replicas={self.replicas:,}, payoffs={brief(self.payoffs)}{gap})"


def _contents(record: History | ByReplica) -> str:
    known = [name for name, value in vars(record).items() if value is not None]
    return ", ".join([*(name for name in known if name not in ("rounds", "tracked")), *record.tracked])


def _last(curve: Curve | None) -> Floats | None:
    return None if curve is None else curve.mean[-1]
