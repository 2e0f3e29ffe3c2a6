"""Evidence on play that treats the players of each role alike. One seat then stands for its whole role."""

import numpy as np

from eqlearn.analysis.nash.lineups import Lineups
from eqlearn.certificates.designs.roles import JointRoleDesign, MixedRoleDesign
from eqlearn.certificates.evidence import Evidence, KnownGains
from eqlearn.certificates.paired import PairedGains
from eqlearn.certificates.pilot import Noise, measure_noise
from eqlearn.certificates.shared import SharedGains
from eqlearn.certificates.summed import summed_gains
from eqlearn.certificates.surveys import Surveyor
from eqlearn.concepts.deviations import Deviations
from eqlearn.core.arrays import Floats, Integers
from eqlearn.distributions import JointDistribution, actions_at
from eqlearn.games.roles import Seating
from eqlearn.queries.draws import row_keys
from eqlearn.queries.memo import MemoSource
from eqlearn.queries.source import PayoffSource

MOST_LISTED_ENTRIES = 2**23


def is_role_symmetric(seating: Seating, play: JointDistribution | list[Floats]) -> bool:
    """Whether strategies are equal within each role, or a distribution is the same with its seats turned."""
    if isinstance(play, list):
        return seating.treats_alike(play)
    keys = row_keys(np.vstack([play.profiles, play.profiles[:, seating.turned(1)]]))
    changes = np.bincount(np.unique(keys, return_inverse=True)[1], np.append(play.weights, -play.weights))
    return bool(np.abs(changes).sum() < 1e-12)


def role_evidence(
    source: PayoffSource,
    seating: Seating,
    deviations: Deviations,
    play: JointDistribution | list[Floats],
    noise: Noise | None = None,
) -> Evidence:
    """Exact gains if those are within reach, or else the cheapest samples. `deviations` are `by_role`."""
    if isinstance(source, MemoSource):
        if isinstance(play, list) and (exact := lineup_gains(source, seating, deviations, play)):
            return exact
        if not isinstance(play, list) and (exact := summed_gains(Surveyor(source, deviations), play)):
            return exact
    noise = noise or measure_noise(source, play)
    sharing = seating.counts.min() if isinstance(play, list) else 1
    if source.game.deterministic or not noise.paired * (1 + sharing / 4) >= 0.6 * noise.payoffs > 0:
        return PooledPairs(Surveyor(source, deviations, noise.scale.units), play)
    if isinstance(play, list):
        return SharedGains(MixedRoleDesign(source, deviations, noise.scale, seating, play), play)
    return SharedGains(JointRoleDesign(source, deviations, noise.scale, seating, play), play)


class PooledPairs(PairedGains):
    """The players of a role get the mean of their payoffs."""

    def payoffs(self) -> tuple[Floats, Floats]:
        seating, (means, errors) = Seating.of(self._surveyor.game), super().payoffs()
        return seating.role_means(means), seating.role_means(errors)


def lineup_gains(
    source: MemoSource, seating: Seating, deviations: Deviations, strategies: list[Floats]
) -> KnownGains | None:
    """The exact gains in a deterministic simulator, or None if they are beyond its budget or memory."""
    mixes, players = seating.mixes(strategies), len(seating.role_of)
    supports = [np.flatnonzero(strategy) for strategy in strategies]
    mixing = np.flatnonzero([len(support) > 1 for support in supports])
    pure = np.array([support[0] for support in supports])
    asked, chances, needed = [], [], 0
    for player, actions in zip(seating.firsts.tolist(), seating.sizes, strict=True):
        seats = np.union1d(mixing, player)
        lineups = _others(seating, supports, seats, player)
        if (needed := needed + lineups.count * actions) * players > MOST_LISTED_ENTRIES:
            return None
        profiles = np.tile(pure, (lineups.count * actions, 1))
        profiles[:, seats] = actions_at([supports[seat] for seat in seats], lineups.profiles).repeat(
            actions, axis=0
        )
        profiles[:, player] = np.resize(np.arange(actions), len(profiles))
        asked.append(_in_order(seating, profiles, player))
        played = [
            np.ones(1) if other == player else strategies[other][supports[other]]
            for other in seats[lineups.seating.firsts]
        ]
        chances.append(lineups.chances(np.concatenate(played)))
    profiles, seats = map(np.concatenate, zip(*asked, strict=True))
    if needed > source.spare and source.price(profiles) > source.spare:
        return None
    ends = np.cumsum([len(part) for part, _ in asked])
    paid = np.split(source.ask(profiles)[np.arange(len(seats)), seats], ends[:-1])
    bases = np.array(
        [
            payoffs.reshape(len(weights), -1)[weights.argmax(), strategies[player].argmax()]
            for payoffs, weights, player in zip(paid, chances, seating.firsts, strict=True)
        ]
    )
    replies = np.concatenate(
        [
            weights @ (payoffs - base).reshape(len(weights), -1)
            for payoffs, base, weights in zip(paid, bases, chances, strict=True)
        ]
    )
    following = seating.totals(mixes * replies)
    earned = bases + following[seating.starts]
    return KnownGains(deviations, strategies, replies - following, earned[seating.role_of])


def _others(seating: Seating, supports: list[Integers], seats: Integers, player: int) -> Lineups:
    """What the others in `seats` may play. `player` is set apart, in a role with one action."""
    roles = np.where(seats == player, -1, seating.role_of[seats])
    sizes = tuple(1 if other == player else len(supports[other]) for other in seats)
    return Lineups(Seating(np.unique(roles, return_inverse=True)[1], sizes))


def _in_order(seating: Seating, profiles: Integers, player: int) -> tuple[Integers, Integers]:
    """Sort each role's actions, so that each lineup is asked once. Also return `player`'s new seats."""
    ordered = profiles.copy()
    for role in np.flatnonzero(seating.counts > 1):
        seats = seating.members[role]
        ordered[:, seats] = np.sort(profiles[:, seats], axis=1)
    seats = seating.members[seating.role_of[player]]
    return ordered, seats[(ordered[:, seats] == profiles[:, [player]]).argmax(axis=1)]
