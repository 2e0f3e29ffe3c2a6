"""One player in one block of replicas: its state, its waiting feedback, and its two steps of the loop."""

import inspect
from typing import NamedTuple

import numpy as np

from eqlearn.core.arrays import Array, Floats, lengthened
from eqlearn.engine.agenda import Cohort
from eqlearn.engine.tape import BlockContext, Tape
from eqlearn.engine.timetable import Timetable
from eqlearn.feedback.composite import Composite
from eqlearn.feedback.splits import Splitter
from eqlearn.jit import Lanes, Span, Step, bind, compiled, kernel, scratch
from eqlearn.jit.streams import Streams, streams
from eqlearn.learners.base import State


@compiled
class Inbox(NamedTuple):
    """Feedback on its way, in the slots that the timetable hands out."""

    notes: Floats  # [slot, field, lane]
    losses: Floats  # [slot, 1, lane], or [slot, action, lane] with full information


@compiled
class PlayerColumns(NamedTuple):
    """Which parts of the tape are a player's."""

    player: int
    first_column: int
    end_column: int
    first_action: int
    end_action: int


@kernel
def choose(
    span: Span,
    lanes: Lanes,
    state: State,
    parameters: Floats,
    rng: Streams,
    timetable: Timetable,
    inbox: Inbox,
    place: PlayerColumns,
    actions: Array,
    mixed: Floats | None,
) -> None:
    """In each round, deliver what is due, oldest first, and then act."""
    for row in range(span.start, span.stop):
        index = span.offset + row
        now = parameters[index]
        for position in range(timetable.first_due[index], timetable.first_due[index + 1]):
            slot = timetable.due[position]
            state.update(lanes, now, inbox.notes[slot], inbox.losses[slot])
        action = actions[row, place.first_column : place.end_column]
        state.act(lanes, now, rng, action, inbox.notes[timetable.slots[index]])
        if mixed is not None:
            state.strategy(lanes, mixed[row, place.first_action : place.end_action])


@kernel
def post(span: Span, lanes: Lanes, source: Floats, first: int, slots: Array, losses: Floats) -> None:
    """Send each round's feedback, which starts at `source[row, first]`, on its way."""
    for entry in range(losses.shape[1]):
        for row in range(span.start, span.stop):
            slot = slots[span.offset + row]
            for lane in lanes:
                losses[slot, entry, lane] = source[row, np.uint32(first + entry), lane]


@kernel
def post_totals(
    span: Span,
    lanes: Lanes,
    splitter: Splitter,
    tape: Tape,
    place: PlayerColumns,
    slots: Array,
    losses: Floats,
) -> None:
    """Split each round's reward, 1 - loss, and send the total that falls due, as a loss again."""
    amounts = scratch(lanes, np.float64)
    for row in range(span.start, span.stop):
        for lane in lanes:
            amounts[lane] = 1 - tape.losses[row, np.uint32(place.player), lane]
        splitter.pay(lanes, tape.actions[row, place.first_column : place.end_column], amounts)
        slot = slots[span.offset + row]
        for lane in lanes:
            losses[slot, 0, lane] = 1 - amounts[lane]


@kernel
def _reveal(span: Span, lanes: Lanes, state: State, out: Floats) -> None:
    state.strategy(lanes, out)


class PlayerState:
    stored = ("state", "rng", "splitter")
    grown = ("inbox",)

    def __init__(
        self,
        cohort: Cohort,
        place: PlayerColumns,
        context: BlockContext,
        gradients: Floats,
        seeds: Array,
        unit: float,
    ) -> None:
        """`unit` is the payoff that a loss of 1 stands for."""
        self.cohort, self.place, self.context = cohort, place, context
        lanes = len(context.lanes)
        with cohort.blamed():
            self.state = cohort.learner.start(cohort.role, lanes)
            note_size = cohort.learner.note_size(cohort.role)
            self.splitter: Splitter | None = None
            if isinstance(delay := cohort.role.delays.delay, Composite) and delay.anonymous:
                rng = np.random.default_rng(seeds[0])
                self.splitter = delay.splitter(cohort.role.action_set, unit, lanes, rng)
        self.rng = streams(seeds)
        self._source, width = (context.tape.losses, place.player), 1
        if cohort.learner.full_information:
            self._source, width = (gradients, place.first_action), place.end_action - place.first_action
        self.inbox = Inbox(np.zeros((0, note_size, lanes)), np.zeros((0, width, lanes)))
        self._bound: Timetable | None = None

    def strategy(self) -> Floats:
        """[action or coordinate, lane]: the mixed strategy, or the central point, of the latest round."""
        out = np.zeros((self.place.end_action - self.place.first_action, len(self.context.lanes)))
        bind(_reveal, self.context.lanes, self.state, out)(Span(0, 0))
        return out

    def refit(self, anew: bool = False) -> bool:
        """Make room for the current chunk, and say whether `choose` and `post` are new."""
        scheduler = self.cohort.scheduler
        if scheduler.slots > len(self.inbox.notes):
            size = max(scheduler.slots, 3 * len(self.inbox.notes) // 2)
            self.inbox = Inbox(*(lengthened(array, size) for array in self.inbox))
        elif scheduler.timetable is self._bound and not anew:
            return False
        self._bound = timetable = scheduler.timetable
        lanes, tape, mixed = self.context[:3]
        learner = self.state, self.cohort.parameters, self.rng
        self.choose: Step = bind(
            choose, lanes, *learner, timetable, self.inbox, self.place, tape.actions, mixed
        )
        if inspect.isfunction(self.choose):  # Interpreted, so the learner is a user's and may complain.
            self.choose = self.cohort.blamed(self.place.player)(self.choose)
        inbox = timetable.slots, self.inbox.losses
        self.post: Step = (
            bind(post, lanes, *self._source, *inbox)
            if self.splitter is None
            else bind(post_totals, lanes, self.splitter, tape, self.place, *inbox)
        )
        return True
