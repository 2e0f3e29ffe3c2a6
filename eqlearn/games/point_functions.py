"""Calls to a user's function of points: checked, in batches, and compiled if the function is."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eqlearn.core.arrays import Floats, Integers, offsets
from eqlearn.core.checks import real_array
from eqlearn.core.errors import BadAnswerError, InputError, SimulatorError, failure_kind
from eqlearn.games.base import ROUNDING
from eqlearn.jit import Span, Step, allocating_kernel, bind, compiled, is_jitted

Rule = Callable[[Any, Any, np.random.Generator], Any]
"""rule(t, points, rng): one signature for the functions of all kinds of game."""

Intermediary = Callable[[Callable[[slice], Floats], Floats, np.random.Generator], Floats]
"""intermediary(call, profiles, rng) gives the values [row, value], from `call(rows)` or from a record."""

ROUND, FAULTY = range(2)


def first_round() -> Integers:
    """The status that a step starts from."""
    return np.array([1, 0])


@compiled
class PointBuffer(NamedTuple):
    """Where compiled calls are made. After a fault, it still holds the call that was at fault."""

    profile: Floats
    values: Floats
    bounds: Floats  # [value, low or high]
    status: Integers


@allocating_kernel
def _ask(
    span: Span,
    buffer: PointBuffer,
    rule: Rule,
    points: tuple[Floats, ...],
    rng: np.random.Generator,
    profiles: Floats,
    out: Floats,
    affine: Floats,
) -> None:
    """`points` are views of `buffer.profile`."""
    profile, kept, bounds, status = buffer
    for row in range(span.start, span.stop):
        for lane in range(profiles.shape[2]):
            if status[FAULTY]:
                return
            for column in range(len(profile)):
                profile[column] = profiles[row, column, lane]
            status[FAULTY] = not _call(rule, status[ROUND], points, rng, kept)
            for index in range(len(kept)):
                if not bounds[index, 0] <= kept[index] <= bounds[index, 1]:
                    status[FAULTY] = True
            for index in range(len(affine)):
                out[row, index, lane] = affine[index, 0] + affine[index, 1] * kept[min(index, len(kept) - 1)]
        if not status[FAULTY]:
            status[ROUND] += 1


@allocating_kernel
def _call(rule: Rule, t: int, points: tuple[Floats, ...], rng: np.random.Generator, kept: Floats) -> bool:
    try:
        values = np.asarray(rule(t, points, rng))
    except Exception:
        return False
    if values.size != len(kept):
        return False
    for index, value in enumerate(values.flat):
        kept[index] = value
    return True


def _shapes(wanted: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    """A single value needs no axis of its own."""
    return (wanted, wanted[:-1]) if wanted[-1] == 1 else (wanted,)


class PointFunction:
    """A function that gives one value for each row of `bounds`.

    `adapt(function)` gives its `Rule`. Messages call it `name`, and give the round if it is `timed`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        adapt: Callable[[Any], Rule],
        sizes: Sequence[int],
        bounds: Floats,
        name: str,
        vectorized: bool = False,
        timed: bool = False,
    ) -> None:
        self._function, self._adapt, self._bounds, self._name = function, adapt, bounds, name
        self.vectorized, self._timed = vectorized, timed
        self._columns = [slice(*ends) for ends in itertools.pairwise(offsets(sizes).tolist())]
        slack = ROUNDING * np.abs(bounds).max(axis=1, keepdims=True)
        self._limits = bounds + slack * [-1, 1]
        self.jitted = is_jitted(function) and not vectorized

    @property
    def function(self) -> Callable[..., Any]:
        return self._function

    @property
    def width(self) -> int:
        """How many values the function gives."""
        return len(self._bounds)

    def step(
        self,
        profiles: Floats,
        out: Floats,
        affine: Floats,
        rng: np.random.Generator,
        checks: list[Callable[[], None]],
        through: Intermediary = lambda call, profiles, rng: call(slice(None)),
        status: Integers | None = None,
        compiles: bool = True,
    ) -> Step:
        """The step that fills `out[row, k, lane]` from `profiles[row, column, lane]`, a round for each row.

        Entry k is `affine[k, 0] + affine[k, 1] * value k`; a single value serves every k.
        A jitted function runs inside the step if that `compiles`. Other calls are made `through` an
        intermediary. `status` counts the rounds.
        """
        status = first_round() if status is None else status
        if self.jitted and compiles:
            from numba.core.errors import NumbaError

            buffer = PointBuffer(np.zeros(profiles.shape[1]), self._bounds[:, 0].copy(), self._limits, status)
            # If the rule does not compile, calls from Python either work or say what is wrong.
            with suppress(NumbaError):
                points = tuple(self._split(buffer.profile))
                step = bind(_ask, buffer, self._compiled_rule, points, rng, profiles, out, affine)
                checks.append(lambda: self._explain(buffer))
                return step
            self.jitted = False

        def interpreted(span: Span) -> None:
            rows, (_, columns, lanes) = slice(span.start, span.stop), profiles.shape
            rounds = np.arange(span.stop - span.start).repeat(lanes) + status[ROUND]
            asked = profiles[rows].swapaxes(1, 2).reshape(-1, columns)
            values = through(lambda some: self.evaluate(rounds[some], asked[some], rng), asked, rng)
            mapped = affine[:, 0] + affine[:, 1] * values
            out[rows] = mapped.reshape(-1, lanes, len(affine)).swapaxes(1, 2)
            status[ROUND] += span.stop - span.start

        return interpreted

    def __call__(self, profiles: Floats, signs: Floats, rng: np.random.Generator) -> Floats:
        """The values at each row of `profiles`, times `signs`. Row r counts as round r + 1."""
        out, affine = np.zeros((len(profiles), len(signs), 1)), np.column_stack([0 * signs, signs])
        checks: list[Callable[[], None]] = []
        self.step(np.ascontiguousarray(profiles)[:, :, None], out, affine, rng, checks)(Span(0, len(out)))
        for check in checks:
            check()
        return out[:, :, 0]

    def check(self, profiles: Floats, values: Floats) -> None:
        """Refuse `values[..., value]` that are out of bounds."""
        rows = values.reshape(-1, self.width)
        self._check(np.zeros(len(rows), np.int64), profiles.reshape(len(rows), -1), rows)

    def answers(self, calls: Floats, rng: np.random.Generator) -> Iterator[Any]:
        """Make each of `calls[call, row]` when its values are asked for. Their bounds are left unchecked."""
        if self._timed or not (self.vectorized or calls.shape[1] == 1):
            yield from (self(profiles, np.ones(self.width), rng) for profiles in calls)
            return
        asked = calls if self.vectorized else calls[:, 0]
        rule, shape = self._adapt(self._function), (*asked.shape[1:-1], self.width)
        for points, profile in zip(zip(*self._split(asked.copy()), strict=True), calls[:, 0], strict=True):
            yield self._ask(rule, 0, points, rng, shape, profile)

    def _ask(
        self,
        rule: Rule,
        t: Any,
        points: Any,
        rng: np.random.Generator,
        shape: tuple[int, ...],
        profile: Floats,
    ) -> Floats | float:
        """Make one call from Python, and check the shape of its answer. `profile` is for messages."""
        try:
            value = rule(t, points, rng)
        except Exception as error:
            raise failure_kind(error)(f"{self._name} raised {error!r} {self._where(t, profile)}") from error
        if isinstance(value, float) and shape == (1,):
            return value
        found = "None"
        if value is not None:
            try:
                ready = type(value) is np.ndarray and value.dtype.kind == "f"
                values: Floats = value if ready else real_array(value, f"what {self._name} returns")
            except InputError as error:
                raise BadAnswerError(str(error)) from None
            if values.shape in _shapes(shape):
                return values.reshape(shape)
            found = f"shape {values.shape}"
        raise BadAnswerError(
            f"{self._name} returned {found} {self._where(t, profile)}; expected shape {shape}"
        )

    @cached_property
    def _compiled_rule(self) -> Any:
        from numba import njit

        return njit(self._adapt(self._function))

    def _split(self, profiles: Floats) -> list[Floats]:
        return [profiles[..., columns] for columns in self._columns]

    def evaluate(self, rounds: Integers, profiles: Floats, rng: np.random.Generator) -> Floats:
        """Call the function from Python, and give its checked values [row, value]."""
        rule, points = self._adapt(self._function), self._split(profiles.copy())
        values = np.empty((len(rounds), self.width))
        if self.vectorized:
            values[:] = self._ask(rule, rounds, tuple(points), rng, values.shape, profiles[0])
        else:
            for row, (t, *point) in enumerate(zip(rounds.tolist(), *points, strict=True)):
                values[row] = self._ask(rule, t, tuple(point), rng, values.shape[1:], profiles[row])
        self._check(rounds, profiles, values)
        return values

    def _check(self, rounds: Integers, profiles: Floats, values: Floats) -> None:
        inside = (values >= self._limits[:, 0]) & (values <= self._limits[:, 1])
        if not inside.all():
            row, index = np.argwhere(~inside)[0]
            low, high = self._bounds[index]
            whose = f" for player {index}" * (len(self._bounds) == len(self._columns) > 1)
            raise BadAnswerError(
                f"{self._name} returned {values[row, index]}{whose} {self._where(rounds[row], profiles[row])}"
                + f", outside the bounds ({low:g}, {high:g})" * bool(np.isfinite(values[row, index]))
            )

    def _explain(self, buffer: PointBuffer) -> None:
        if buffer.status[FAULTY]:
            call = buffer.status[[ROUND]], buffer.profile[None]
            self._check(*call, buffer.values[None])
            self.evaluate(*call, np.random.default_rng(0))
            where = self._where(buffer.status[ROUND], buffer.profile)
            raise SimulatorError(f"{self._name} raised an exception, or returned the wrong shape, {where}")

    def _where(self, t: int | Integers, profile: Floats) -> str:
        points = ", ".join(np.array2string(point, threshold=12) for point in self._split(profile))
        return f"in round {np.min(t)} " * self._timed + f"at {points}" + " or in its batch" * self.vectorized
