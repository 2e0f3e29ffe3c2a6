"""A few answered calls, by which a mended simulator is told from another one."""

from typing import Any, NamedTuple

from eqlearn.arrays import Array, Floats

_MOST = 32
_MOST_NUMBERS = 10**5


class Witness(NamedTuple):
    profiles: Any
    state: Any
    """That of `Dice`, or the dict of a PCG64."""
    payoffs: Any


class Witnesses:
    """Keeps calls from all parts of a run: whenever there are too many, every other one goes."""

    def __init__(self, kept: list[Any], calls: int = 0, stride: int = 1) -> None:
        self.kept, self._calls, self._stride = [Witness(*own) for own in kept], int(calls), int(stride)

    def offer(self, profiles: Array, state: Any, payoffs: Floats) -> None:
        if self._calls % self._stride == 0:
            words = state if isinstance(state, dict) else state.tolist()
            self.kept.append(Witness(profiles.tolist(), words, payoffs.tolist()))
            if len(self.kept) > min(_MOST, max(2, _MOST_NUMBERS // profiles.size)):
                self.kept, self._stride = self.kept[::2], 2 * self._stride
        self._calls += 1

    def as_json(self) -> list[Any]:
        return [self.kept, self._calls, self._stride]
