"""Default targets in simulators."""

import numpy as np

from eqlearn.certificates.pilot import Noise, ask_until_varied
from eqlearn.certificates.play_record import PlayRecord
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.shared import batch_size
from eqlearn.certificates.surveys import Surveyor
from eqlearn.certificates.type_surveys import TypeSurveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, draw_independently
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.source import PayoffSource
from eqlearn.search.stakes.surveyed import profile_count, surveyed_stakes, targets_of
from eqlearn.search.stakes.wide import narrowed_survey

_ROUNDS_PER_ACTION = 48
_SURVEYED_GAINS = 400
_LEAST_AGREEING = 3
_TYPE_ROUNDS, _TYPE_PROFILES = 8, 48


def noisy_targets(source: PayoffSource, noise: Noise) -> Floats:
    """Measure each player's default target in a noisy simulator."""
    game, deviations = source.game, Deviations.fixed_actions(source.game.sizes)
    surveyor, allowed = Surveyor(source, deviations, noise.scale.units), source.remaining // 8
    record = PlayRecord(source, deviations, PayoffScale.around(game, noise.answers))
    while record.rounds + 32 <= _ROUNDS_PER_ACTION * deviations.count:
        if not 0 < batch_size(source, 0, eager=False) <= allowed - record.rounds:
            break
        record.learn()
    count = min(max(_SURVEYED_GAINS // deviations.count, 12), allowed // (2 * surveyor.full_cost))
    stakes = np.zeros(game.players)

    def twice(profiles: Integers) -> tuple[Floats, Floats]:
        payoffs, gains = surveyor.survey(np.tile(profiles, (2, 1)))
        return payoffs.reshape(2, count, -1), gains.reshape(2, count, -1)

    if count > 1:
        profiles = draw_independently(record.strategies, count, source.rng)
        most = source.remaining // 2 // (2 * count * surveyor.full_cost)
        payoffs, gains = narrowed_survey(deviations, twice, profiles, source.rng, most)
        if (
            np.count_nonzero(gains[0] * gains[1]) >= _LEAST_AGREEING
            or np.ptp(payoffs, axis=1).any(axis=1).all()
        ):
            stakes = surveyed_stakes(deviations, payoffs, gains * surveyor.units, noise.answers)
    return targets_of(
        game, stakes, noise.answers if stakes.any() or not allowed else ask_until_varied(source)
    )


def remembered_targets(memo: MemoSource, play: JointDistribution) -> Floats:
    """Measure each player's default target at `play`, all of whose deviations have been asked for."""
    game, deviations = memo.game, Deviations.fixed_actions(memo.game.sizes)
    profiles = play.sample(profile_count(deviations), 0)
    payoffs, gains = Surveyor(memo, deviations, np.ones(game.players)).survey(profiles)
    answers = memo.known()[1]
    return targets_of(game, surveyed_stakes(deviations, payoffs[None], gains[None], answers), answers)


def bayesian_targets(surveyor: TypeSurveyor) -> Floats:
    """Measure each player's default target in a Bayesian game, after a few rounds of fictitious play."""
    game, source, seating = surveyor.game, surveyor.source, surveyor.seating
    answers, allowed = surveyor.pilot, source.remaining // 16
    mixes = [np.full(shape, 1 / shape[1]) for shape in surveyor.shapes]
    for played in range(1, min(_TYPE_ROUNDS, allowed // surveyor.deviations.count) + 1):
        for role, mix in enumerate(mixes):
            paid = surveyor.sample(mixes, role, np.arange(len(mix)), np.ones(mix.shape, np.int64))
            mix += ((np.arange(mix.shape[1]) == paid.argmax(axis=1)[:, None]) - mix) / played
    deviations = Deviations.by_role(game.shape, seating.firsts)
    if (count := min(_TYPE_PROFILES, allowed // (2 * deviations.count))) < 2:
        return targets_of(game, np.zeros(game.players), answers)
    types, chances = game.prior.sample(count, source.rng), source.rng.random((game.players, count, 1))
    rows = zip(seating.by_player(mixes), types.T, chances, strict=True)
    actions = np.column_stack(
        [(mix[kinds].cumsum(axis=1) > drawn).argmax(axis=1) for mix, kinds, drawn in rows]
    )
    moved = np.tile(actions[:, None], (2, 1, deviations.count, 1))
    moved[:, :, deviations.rows, deviations.players] = deviations.actions
    paid = source.ask((types[:, None] * game.shape + moved).reshape(-1, game.players)).reshape(moved.shape)
    paid = paid[:, :, deviations.rows, deviations.players]
    payoffs = paid[:, np.arange(count)[:, None], actions[:, seating.firsts] + deviations.block_starts]
    stakes = surveyed_stakes(
        deviations, payoffs, paid - payoffs[..., deviations.blocks], answers[:, seating.firsts]
    )
    return targets_of(game, stakes[seating.role_of], answers)
