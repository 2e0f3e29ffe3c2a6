"""The search for a best reply, or for an equilibrium, under noise."""

import numpy as np

from eqlearn.analysis.continuous.movers import Movers, cross
from eqlearn.analysis.continuous.sampler import PairedSampler
from eqlearn.core.arrays import Floats
from eqlearn.queries.source import PayoffSource

_STEPS = 32
_GROWTH = 2.0
_FIRST_PROBE, _PROBE_DECAY = 0.5, 0.87


class NoisyAscent:
    """Popov's extragradient method with AdaGrad's rates, restarted from its average with ever more samples.

    Slopes come from the `gradients` if those are given. Otherwise they are differences over wide steps, as a
    tiny step under discrete noise sees a flat function.
    """

    def __init__(
        self, movers: Movers, start: Floats, source: PayoffSource, gradients: PayoffSource | None
    ) -> None:
        self._movers, self.position, self._source = movers, start, source
        self._sampler = PairedSampler(gradients or source, movers.cloud)
        self._radii = self._reaches = np.array([region.outer_radius for region in movers.sets])
        self._samples, self._probe = 2.0, _FIRST_PROBE

    @property
    def uses_gradient(self) -> bool:
        return self._sampler.source is not self._source

    @property
    def cost(self) -> int:
        """The most queries that the next stage wants."""
        return _STEPS * int(self._samples) * self._trials

    def drop_gradient(self) -> None:
        self._sampler, self._reaches = PairedSampler(self._source, self._movers.cloud), self._radii
        self._samples, self._probe = max(self._samples / 4, 2), _FIRST_PROBE

    def advance(self, allowed: float) -> bool:
        """Play a stage of at most `allowed` queries, and say whether they sufficed for one."""
        affordable = int(min(allowed, self.cost, self._source.remaining)) // max(self._trials, 1)
        if affordable < 2:
            return False
        movers, steps = self._movers, min(_STEPS, affordable)
        anchor = leader = self.position
        total, previous, surprise = 0 * anchor, 0 * anchor, 0 * self._radii
        for step in range(1, steps + 1):
            slopes = self._slopes(leader, affordable // steps)
            surprise += movers.norms(slopes - previous) ** 2
            move = movers.by_axis(self._reaches / np.sqrt(np.where(surprise > 0, surprise, 1))) * slopes / 2
            anchor = movers.nearest(anchor + move)
            leader, previous = movers.nearest(anchor + move), slopes
            total += min(step, steps / 4) * (anchor + leader) / 2
        average = total / np.minimum(np.arange(1, steps + 1), steps / 4).sum()
        moved = movers.norms(average - self.position)
        self._reaches = np.minimum(np.clip(4 * moved, self._reaches / 1.6, 4 * self._reaches), self._radii)
        self.position, self._samples, self._probe = (
            average,
            self._samples * _GROWTH,
            self._probe * _PROBE_DECAY,
        )
        return True

    def run(self, allowed: float) -> None:
        """Spend about `allowed` queries, most of them on the last stage."""
        end = self._source.remaining - allowed
        while (left := self._source.remaining - end) > 3 * self.cost and self.advance(left):
            pass
        self._samples = max(left / (_STEPS * max(self._trials, 1)), 1)
        self.advance(left)

    @property
    def _trials(self) -> int:
        return 1 if self.uses_gradient else 2 * self._movers.dimension + len(self._movers.players)

    def _slopes(self, position: Floats, samples: int) -> Floats:
        movers, probe = self._movers, self._probe
        if self.uses_gradient:
            gradients = self._sampler.sample(lambda rows: movers.standing(position, rows)[None], 1, samples)
            return movers.slopes_of(gradients.mean(axis=(0, 1, 2)))
        centres = movers.inset(position, np.full(len(movers.players), probe))
        shifts = [(position - centres)[part] for part in movers.parts]
        shifted = [np.abs(shift).max() > 1e-9 for shift in shifts]
        trials = [
            cross(centres[part], probe)[int(not needed) :]
            for part, needed in zip(movers.parts, shifted, strict=True)
        ]
        owners = np.repeat(movers.players, list(map(len, trials)))
        answers = self._sampler.sample(
            lambda rows: movers.trying(movers.standing(position, rows), trials)[0], len(owners), samples
        ).mean(axis=(0, 1))
        slopes = []
        for player, shift, needed in zip(movers.players, shifts, shifted, strict=True):
            means = answers[owners == player, player]
            ahead, behind = means[int(needed) :].reshape(2, -1)
            bends = (
                np.minimum(ahead + behind - 2 * means[0], 0) if needed else 0
            )  # Carries slopes to the edge.
            slopes.append((ahead - behind) / (2 * probe) + bends * shift / probe**2)
        return np.concatenate(slopes)
