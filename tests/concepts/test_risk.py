"""Every union bound and every share of risk, added up from what the code really asks of its evidence."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eqlearn as eq
from eqlearn.certificates.audit import audit
from eqlearn.certificates.combined import WithStored
from eqlearn.certificates.evidence import Evidence
from eqlearn.certificates.findings import GainIntervals
from eqlearn.certificates.ladder import Ladder
from eqlearn.certificates.nash_record import NashRecord
from eqlearn.certificates.scale import PayoffScale
from eqlearn.certificates.stored import StoredGains
from eqlearn.concepts.deviations import Deviations
from eqlearn.queries.records import ProfileSummary
from eqlearn.queries.source import Budget
from eqlearn.queries.tables import all_profiles
from eqlearn.search.loop import Proposal, search

SHAPE = (3, 4, 2)
# With each concept, how many rows the gap rests on, and how many the bounds of all groups do.
CONCEPTS = {
    "cce": (Deviations.fixed_actions(SHAPE), 1, 3),
    "duality": (Deviations.fixed_actions(SHAPE).summed(), 3, 3),
    "ce": (Deviations.swaps(SHAPE), 4, 9),
}


class Spy(Evidence):
    """Never settles anything, and notes the risks of the bounds that are read."""

    play = estimates = None

    def __init__(self, deviations):
        self.deviations, self.uppers, self.lowers = deviations, [], []
        self.estimates = np.zeros(deviations.count)

    def upper(self, risk):
        self.uppers.append(risk)
        return np.ones(self.deviations.count)

    def lower(self, risk):
        self.lowers.append(risk)
        return -np.ones(self.deviations.count)

    def payoffs(self):
        return np.zeros(3), np.zeros(3)


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize(
    ("concept", "unequal"), [("cce", False), ("cce", True), ("duality", False), ("ce", True)]
)
def test_the_claims_of_an_audit_use_all_its_risk_and_no_more(concept, unequal, two_sided):
    deviations, deciding, for_groups = CONCEPTS[concept]
    spy, targets = Spy(deviations), 0.1 + unequal * np.arange(len(deviations.group_starts)) / 100
    bound = audit(spy, targets, 0.1, Budget(), two_sided)
    total = spy.uppers[-1] * deciding * (2 if unequal else 1)
    if two_sided:
        bound.by_group()
        total += spy.uppers[-1] * for_groups
    GainIntervals.of(eq.FiniteGame(np.zeros((3, *SHAPE))), bound)
    assert len(set(spy.lowers)) == 1
    assert total + (spy.uppers[-1] + spy.lowers[-1]) * deviations.count == pytest.approx(0.1)


@pytest.mark.parametrize("count", [1, 2, 3, 30])
def test_the_proposals_of_a_search_share_its_risk(count):
    deviations = CONCEPTS["cce"][0]
    spies = [Spy(deviations) for _ in range(count + 1)]
    costs = [0] * (count - 1) + [math.inf, 0]
    search(
        (Proposal(spy, np.full(3, 0.1), cost) for spy, cost in zip(spies, costs, strict=True)), 0.1, Budget()
    )
    assert not spies[-1].uppers  # Nothing is left for one after the last.
    whole = deviations.split_risk(0.1, False, True).gap
    assert sum(spy.uppers[0] for spy in spies[:-1]) == pytest.approx(whole)


def test_stored_and_fresh_samples_share_a_risk():
    fresh, stored = Spy(CONCEPTS["cce"][0]), Spy(CONCEPTS["cce"][0])
    both = WithStored(fresh, stored)
    both.upper(0.1), both.lower(0.2)
    assert (sum(fresh.uppers + stored.uppers), sum(fresh.lowers + stored.lowers)) == pytest.approx((0.1, 0.2))


def test_a_record_and_the_totals_of_its_marginals_share_a_risk():
    record = Spy(Deviations.fixed_actions((2, 2)).summed())
    record.source, record.scale = None, PayoffScale(np.zeros(2), np.ones(2), True)
    evidence, asked = NashRecord(record, 0.1), []
    evidence._difference.at = lambda risk: asked.append(risk) or [0.25]
    assert evidence.upper(0.05).tolist() == [1.25] * 4  # Two players' rows add up to the whole difference.
    assert 2 * record.uppers[0] + asked[0] == pytest.approx(2 * 0.05)


@given(st.integers(1, 12), st.sampled_from([0, 0.2]), st.booleans())
def test_a_ladder_shares_out_one_unit_of_wealth(rungs, reserve, guided):
    rng = np.random.default_rng(rungs)
    ladder = Ladder(np.full(7, 500.0), rungs, False, reserve, *((500 * rng.random((2, 7))) if guided else ()))
    for bounds in ladder.above, ladder.below:
        bounds.add_costs(0 * ladder.stakes, ladder.stakes, 1)
    # With no luck either way, the wealth at a gain of g is the sum of share * exp(stakes * g).
    assert ladder.shares.sum() + reserve == pytest.approx(1)
    for gains in ladder.upper(0.01), -ladder.lower(0.01):
        assert (ladder.shares * np.exp(ladder.stakes * gains)).max(axis=0) == pytest.approx(100)
    if reserve:
        assert ladder.closed(np.full(7, 1.0)).at(0.01) == pytest.approx(ladder.upper(0.01), rel=0.5)
        assert np.all(ladder.closed(np.full(7, 1.0)).at(0.01) >= ladder.upper(0.01) - 1e-12)
        assert ladder.closed(np.full(7, -1.0)).numerators(0.01) == pytest.approx(-math.log(0.01 * reserve))


def test_a_box_of_stored_means_pays_for_every_profile_player_side_and_bet():
    shape, count = (2, 50), 10**6
    summary = ProfileSummary(
        np.array([[0, 0], [1, 0]]), np.full(2, count), np.eye(2)[:, :1].repeat(2, 1), np.zeros((2, 2))
    )
    pure = eq.JointDistribution([[0, 0]], [1], shape)
    found = StoredGains(Deviations.fixed_actions(shape), pure, summary, np.array([[0.0, 1]] * 2), apart=False)
    # Each of two means may be off by what it takes for `count` equal answers to be that unlikely.
    each = math.log(100 * 2 * 2 * 24 / (0.1 / 2)) / count
    assert (found.upper(0.1)[1] + 1) / 2 == pytest.approx(each / (1 - math.exp(-4)), rel=1e-3)


def test_an_ellipsoid_of_stored_means_pays_for_every_line_and_prior():
    shape, count = (2, 40), 4096
    profiles = all_profiles(shape)
    summary = ProfileSummary(profiles, np.full(80, count), np.full((80, 2), 0.5), np.full((80, 2), count / 4))
    play = [np.array([1.0, 0]), np.full(40, 1 / 40)]
    found = StoredGains(Deviations.fixed_actions(shape), play, summary, np.array([[0.0, 1]] * 2))
    radius = math.sqrt(2 * math.log(42 * 4 / (0.1 / 2)) + 40 * math.log(2))
    assert found.upper(0.1)[1] == pytest.approx(2 * radius * math.sqrt(2 / (4 * 40 * count)))
