"""A game that is known only through observations of its play."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.core.arrays import Floats, Integers, frozen
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.core.limits import MAX_PAYOFFS, MAX_PLAYERS, check_shape
from eqlearn.core.spreads import unequal_totals
from eqlearn.games.base import ROUNDING, SHARED_ROLE, DiscreteGame
from eqlearn.games.finite import FiniteGame
from eqlearn.queries import seats
from eqlearn.queries.records import Origin, ProfileSummary, summed_up
from eqlearn.queries.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

_SLACK = 1e-9
"""The share of a range by which rounding may carry a mean past its bound."""
_CELLS_AT_ONCE = 2**16


class EmpiricalGame(FiniteGame):
    """Observations with their counts. Profiles may be unplayed. `load_game` gives one for a log.

    `certify`, `approximate_cce`, `approximate_nash` and `rank` bound what is true of the game behind the
    observations, which must be independent. The exact analysers work on the means, if the game is `complete`.

    Parameters
    ----------
    samples
        The observations. Later additions to them do not change this game.
    bounds
        The lowest and highest payoff that one observation can have: one pair, or a pair for each player.
        Without them, bounds on gaps are asymptotic, and need 30 observations of each profile that matters.
    roles
        A role's name for each player. The seats of one role are pooled, as if they were drawn by lot.
    even
        For a league, in which two seats draw on the same agents and one gains what the other loses: the first
        seat's result in an even match, such as 0.5. The seats are pooled, and self-play is known to be even.
    title
        A name for the game, which summaries and figures show.

    Attributes
    ----------
    payoffs, counts
        The mean payoffs, NaN where there are none, and how many observations each profile's rest on.
    complete
        Whether every profile has a mean.
    league
        If `load_game` kept the seats of a league's log apart: the same log with them pooled, for `rank`.
    observation_bounds
        Shape (N, 2), and infinite if no bounds were given. `bounds` is then the range of the means.

    Examples
    --------
    >>> import eqlearn as eq
    >>> import pandas as pd
    >>> log = pd.DataFrame({"winner": ["Ash", "Ash", "Birch"], "loser": ["Birch", "Cedar", "Ash"]})
    >>> eq.load_game(log).payoffs[0]
    array([[0.5, 0.5, 1. ],
           [0.5, 0.5, nan],
           [0. , nan, 0.5]])
    """

    empirical = True
    league: "EmpiricalGame | None" = None

    def __init__(
        self,
        samples: Samples,
        bounds: ArrayLike | None = None,
        *,
        roles: Sequence[str] | None = None,
        even: float | None = None,
        title: str = "",
    ) -> None:
        origin, observed = _independent(samples)
        DiscreteGame.__init__(self, origin.sizes, bounds, origin.player_labels, origin.action_labels, title)
        self.samples, self.observation_bounds, self.observed = samples, self.bounds, observed
        self._check_bounds()
        self.even = None if even is None else float(finite_array(even, "even"))
        self.roles = self._checked_roles(roles if even is None else (SHARED_ROLE,) * 2)
        observed = observed._replace(scatter=seats.widest_scatter(observed, self.bounds))
        if self.even is not None:
            self.evens = self._even_payoffs(self.even)
            self._cases = self.summary = seats.mirrored(observed, self.evens)
        elif self.roles is not None:
            self._cases = seats.pooled_by_role(observed, self.roles)
            self.summary = seats.by_first_seat(self._cases, self.roles)
        else:
            self._cases = self.summary = observed
        if bounds is None:
            self.bounds = frozen(self._range_of_means())
        self.complete = len(self._cases.counts) == self._case_count
        fits = self.players <= MAX_PLAYERS and self.players * self.profile_count <= MAX_PAYOFFS
        self.tabular = self.complete and fits

    @cached_property
    def payoffs(self) -> Floats:  # type: ignore[override]
        table = np.array(
            [self.table_of(self.summary.means, player, np.nan) for player in range(self.players)]
        )
        if self.even is not None:
            agents = np.arange(self.shape[0])
            table[:, agents, agents] = self.evens[:, None]
        return frozen(table)

    @cached_property
    def counts(self) -> Integers:
        return frozen(self.table_of(self.summary.counts[:, None], 0, 0).astype(np.int64))

    def to_finite(self) -> Self:
        """Return the game itself, if it has a mean for every profile.

        Returns
        -------
        EmpiricalGame
        """
        if not self.complete:
            seen = set(map(tuple, self._cases.profiles.tolist()))
            missing = next(profile for profile in self._all_cases() if profile not in seen)
            names = tuple(labels[action] for labels, action in zip(self.action_labels, missing, strict=True))
            raise InputError(
                f"there are no payoffs for the profile {names}; {self.coverage} were played. "
                "certify, approximate_cce, approximate_nash and rank allow for unplayed ones"
            )
        check_shape(self.shape)
        return self

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each profile that was played, with its count, means and spreads.

        Returns
        -------
        pandas.DataFrame
        """
        return self.samples.to_frame()

    @property
    def coverage(self) -> str:
        """How much of the game was played, such as `5 of 6 pairs`."""
        played, possible = len(self._cases.counts), self._case_count
        if self.even is not None:
            return f"{played // 2:,} of {possible // 2:,} pairs"
        shown = f"{possible:,}" if possible < 10**12 else f"about 1e{math.log10(possible):.0f}"
        return f"{played:,} of {shown} profiles"

    def __repr__(self) -> str:
        counted = f"observations={self.observed.queries:,}, played={self.coverage}"
        return f"{super().__repr__().removesuffix(')')}, {counted})"

    def table_of(self, values: Floats | Integers, player: int, unseen: float) -> Floats:
        """Lay out `values[row of summary, seat]` as a table of all profiles, as `player` meets them."""
        check_shape(self.shape)
        pooled = self.roles is not None and self.even is None
        table = np.full(self.shape, unseen, np.float64)
        first = self.roles.index(self.roles[player]) if self.roles and pooled else player
        table[tuple(self.summary.profiles.T)] = values[:, first]
        if not (self.roles and pooled):
            return table
        cells = table.ravel()
        filled = np.empty_like(cells)
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            some = np.arange(start, min(start + _CELLS_AT_ONCE, len(cells)))
            profiles = np.column_stack(np.unravel_index(some, self.shape))
            kept, _ = seats.seated_first(profiles, np.full(len(some), player), self.roles)
            filled[some] = table[tuple(kept.T)]
        return filled.reshape(self.shape)

    @cached_property
    def _groups(self) -> list[Integers]:
        return seats.seats_by_role(self.roles or list(map(str, range(self.players))))

    @cached_property
    def _case_count(self) -> int:
        if self.even is not None:
            return self.shape[0] * (self.shape[0] - 1)
        return math.prod(
            math.comb(self.shape[group[0]] + len(group) - 1, len(group)) for group in self._groups
        )

    def _all_cases(self, groups: int = 0) -> Iterator[tuple[int, ...]]:
        """Every profile that needs observations, made one at a time, since there may be very many."""
        if self.even is not None:
            yield from itertools.permutations(range(self.shape[0]), 2)
        elif groups == len(self._groups):
            yield (0,) * self.players
        else:
            group = self._groups[groups]
            for actions in itertools.combinations_with_replacement(range(self.shape[group[0]]), len(group)):
                chosen = dict(zip(group.tolist(), actions, strict=True))
                for rest in self._all_cases(groups + 1):
                    yield tuple(chosen.get(player, action) for player, action in enumerate(rest))

    def _range_of_means(self) -> Floats:
        means = self.summary.means if self.even is None else np.vstack([self.summary.means, self.evens])
        ranges = np.column_stack([means.min(axis=0), means.max(axis=0)])
        for group in self._groups if self.even is None else []:
            ranges[group] = ranges[group, 0].min(), ranges[group, 1].max()
        return ranges

    def _check_bounds(self) -> None:
        (low, high), means = self.bounds.T, self.observed.means
        outside = (means < low - _SLACK * (high - low)) | (means > high + _SLACK * (high - low))
        if outside.any():
            row, player = np.argwhere(outside)[0]
            raise InputError(
                f"{self.player_labels[player]!r} has a mean payoff of {means[row, player]:g}, "
                f"outside its bounds ({low[player]:g}, {high[player]:g})"
            )

    def _checked_roles(self, roles: Sequence[str] | None) -> tuple[str, ...] | None:
        if roles is None:
            return None
        if isinstance(roles, str) or len(roles) != self.players:
            raise InputError(f"a league has two players, and roles lists a name for each of {self.players}")
        names = tuple(map(str, roles))
        for group in seats.seats_by_role(names):
            if len({self.action_labels[player] for player in group}) > 1:
                raise InputError(f"the players of the role {names[group[0]]!r} must have the same actions")
            if self.even is None and (self.bounds[group] != self.bounds[group[0]]).any():
                raise InputError(f"the players of the role {names[group[0]]!r} must have the same bounds")
        return names

    def _even_payoffs(self, even: float) -> Floats:
        sums, (low, high) = self.observed.means.sum(axis=1), self.bounds[0]
        if unequal_totals(self.observed.means.T, ROUNDING):
            raise InputError("in a league the two payoffs add up to a constant, but these do not")
        if np.isfinite(low) and not math.isclose(high - even, even - low):
            raise InputError(
                f"an even result of {even:g} is not midway between the bounds ({low:g}, {high:g})"
            )
        return np.array([even, sums[0] - even])


def _independent(samples: Samples) -> tuple[Origin, ProfileSummary]:
    """Return the game that `samples` came from, and those of its answers that share no noise."""
    if not isinstance(samples, Samples):
        raise InputError("an EmpiricalGame takes eq.Samples; for a file or a DataFrame, use load_game")
    batches = [batch for batch in samples.batches() if batch.independent and batch.origin.discrete]
    if not batches:
        raise InputError("the samples hold no independent observations of a game with finitely many actions")
    if len({batch.origin.identity[:-1] for batch in batches}) > 1:
        raise InputError("the samples come from several games or versions; keep each in Samples of its own")
    return batches[0].origin, summed_up(batch.answers for batch in batches)
