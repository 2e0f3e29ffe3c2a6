"""Whether the answers of a function without noise bear out that it is concave."""

from typing import NoReturn

import numpy as np

from eqlearn.analysis.continuous.exact_payoffs import ExactPayoffs, deepest_dent
from eqlearn.analysis.continuous.fields import Cut
from eqlearn.analysis.continuous.movers import Movers, cross
from eqlearn.certificates.continuous.sweep import ON_AN_INTERVAL, beside_rivals, evenly_spaced
from eqlearn.core.arrays import Floats, brief
from eqlearn.core.errors import BadAnswerError, UnexpectedDrawError
from eqlearn.sets.base import JUST_INSIDE

_NEGLIGIBLE = 1e-6
"""Of the spread of payoffs. A contradiction this small is put down to rounding, and added to the bound."""
_ON_A_RAY = 4
_ON_A_CHORD = 9
_WIDE_STEP = 0.17


class ConcavityCheck:
    """Holds one mover's payoffs at far-flung positions and at its cuts, and compares them with every plane.

    Attributes
    ----------
    excess
        The most by which a payoff has passed a plane.
    """

    def __init__(self, payoffs: ExactPayoffs, movers: Movers) -> None:
        self._payoffs, self._movers, (self._player,) = payoffs, movers, movers.players
        self._rays = 2 if movers.dimension > 40 else 8
        self.cost = ON_AN_INTERVAL if movers.dimension == 1 else self._rays * _ON_A_RAY
        self.positions, self.values = np.zeros((0, movers.dimension)), np.zeros(0)
        self._cuts: list[tuple[Cut, tuple[Floats, Floats]]] = []
        self.excess = 0.0

    def probe(self, start: Floats, value: float) -> None:
        """Ask along lines from `start`, where the payoff is `value`, to the edge of the set."""
        (region,), origin = self._movers.sets, 0 * start
        if len(start) == 1:
            lines = evenly_spaced(self._movers)[None]
            places = lines.ravel()
        else:
            directions = self._payoffs.rng.normal(size=(self._rays, len(start)))
            ends = np.array([direction * region.room(origin, direction) for direction in directions])
            places = np.linspace(0, 1, _ON_A_RAY + 1)
            lines = start + places[:, None] * (ends - start)[:, None]
        new = lines[:, -self.cost // len(lines) :].reshape(-1, len(start))
        (values,) = self._payoffs.tried(self._movers, start, [new])
        for line, found in zip(lines, values.reshape(len(lines), -1), strict=True):
            self._refuse_dents(places, line, np.append(value, found)[-len(line) :])
        self._keep(new, values)

    def probe_suspects(self, start: Floats, allowed: int) -> None:
        """Ask at no more than `allowed` positions, where random lines most often miss a contradiction."""
        if len(start) > 1:
            self._probe_flattest(start, allowed)
        elif len(beside := beside_rivals(self._movers)[:allowed]):
            self.ask(beside)

    def _probe_flattest(self, start: Floats, allowed: int) -> None:
        """Ask across the set where the payoff curves down least: along an axis, if a Hessian is too dear."""
        (region,), size = self._movers.sets, len(start)
        if (spare := allowed - (2 * size + 1) - _ON_A_CHORD) < 0:
            return
        middle = region.inset(start, 1.5 * _WIDE_STEP)
        values = self.ask(cross(middle, _WIDE_STEP))
        ahead, behind = (values[1:] - values[0]).reshape(2, size)
        hessian, (rows, columns) = np.diag(ahead + behind), np.triu_indices(size, 1)
        if len(rows) <= spare:
            corners = self.ask(middle + _WIDE_STEP * (np.eye(size)[rows] + np.eye(size)[columns]))
            hessian[columns, rows] = corners - values[0] - ahead[rows] - ahead[columns]
        direction = np.linalg.eigh(hessian)[1][:, -1]
        places = np.linspace(-region.room(middle, -direction), region.room(middle, direction), _ON_A_CHORD)
        line = middle + np.outer(JUST_INSIDE * places, direction)
        self._refuse_dents(places, line, self.ask(line))

    def ask(self, positions: Floats) -> Floats:
        """Return the payoffs at `positions`, which must agree with every plane."""
        (values,) = self._payoffs.tried(self._movers, positions[0], [positions])
        self._keep(positions, values)
        return values

    def _keep(self, positions: Floats, values: Floats) -> None:
        self._compare(self._cuts, positions, values)
        self.positions, self.values = np.vstack([self.positions, positions]), np.append(self.values, values)

    def _refuse_dents(self, places: Floats, line: Floats, values: Floats) -> None:
        depth, three = deepest_dent(places, values)
        # On a steep wall, the rounding of a point is felt.
        steepest = np.abs(np.diff(values) / np.diff(places)).max()
        if depth > self._tolerance(values) + 4 * steepest * self._movers.sets[0].grain:
            self._rule_out_noise(line[three], values[three])
            refuse_dent(self._movers, line[three], values[three])

    def add(self, cut: Cut, near: tuple[Floats, Floats]) -> None:
        """Take in a cut, with the positions and payoffs that it came from."""
        self._compare(self._cuts, cut.position[None], cut.payoffs)
        self._compare([(cut, near)], self.positions, self.values)
        self._cuts.append((cut, near))
        self.positions, self.values = (
            np.vstack([self.positions, cut.position]),
            np.append(self.values, cut.payoffs),
        )

    def repeat(self, count: int) -> None:
        """Ask again at `count` of the positions so far, the latest first."""
        if count > 0:
            places = -1 - np.arange(count) % len(self.values)
            self._rule_out_noise(self.positions[places], self.values[places])

    def _compare(
        self, cuts: list[tuple[Cut, tuple[Floats, Floats]]], positions: Floats, values: Floats
    ) -> None:
        for cut, (near, near_values) in cuts if len(values) else ():
            offsets = positions - cut.position
            excesses = values - cut.payoffs - offsets @ cut.slopes - np.abs(offsets) @ cut.widths
            worst = excesses.argmax()
            self.excess = max(self.excess, float(excesses[worst]))
            if self.excess > self._tolerance(values):
                self._rule_out_noise(
                    np.vstack([positions[worst], near]), np.append(values[worst], near_values)
                )
                here, there = (
                    brief(self._movers.sets[0].points_at(y)) for y in (cut.position, positions[worst])
                )
                refuse(
                    self._movers,
                    f"it is {values[worst]:.6g} at {there}, but its slopes at {here} allow at most "
                    f"{values[worst] - self.excess:.6g} there",
                )

    def _tolerance(self, values: Floats) -> float:
        return float(
            4 * self._payoffs.rounding(self._player, values)
            + _NEGLIGIBLE * self._payoffs.spreads[self._player]
        )

    def _rule_out_noise(self, positions: Floats, values: Floats) -> None:
        if len(positions) * len(self._movers.cloud.weights) <= self._payoffs.job.budget.remaining:
            (again,) = self._payoffs.tried(self._movers, positions[0], [positions])
            if np.abs(again - values).max() > 2 * self._payoffs.rounding(self._player, values):
                raise UnexpectedDrawError("the function gave two answers to one question")


def refuse_dent(movers: Movers, positions: Floats, values: Floats) -> NoReturn:
    """The middle one of three positions on a line pays less than concavity allows."""
    first, middle, last = map(brief, movers.sets[0].points_at(positions))
    share = np.linalg.norm(positions[1] - positions[0]) / np.linalg.norm(positions[2] - positions[0])
    depth = values[0] + share * (values[2] - values[0]) - values[1]
    refuse(
        movers, f"at {middle} it is {depth:.3g} below the line from its value at {first} to that at {last}"
    )


def refuse(movers: Movers, where: str) -> NoReturn:
    game, cloud, (player,) = movers.game, movers.cloud, movers.players
    others = [brief(point) for other, point in enumerate(cloud.means()) if other != player][:4]
    against = f", while the others play {', '.join(others)}{' on average' * (len(cloud.weights) > 1)}"
    raise BadAnswerError(
        f"the payoff of {game.player_labels[player]} is not concave in its own point: {where}"
        f"{against * bool(others)}. No gap can be bounded by concavity; game.on_grid(21) plays a grid instead"
    )
