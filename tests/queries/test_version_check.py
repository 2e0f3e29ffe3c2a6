"""A simulator that changes while its version stays."""

import pickle

import numpy as np
import pytest

import eqlearn as eq

CHANGED = "changed under version 'v1'"


class Table:
    """Pays from a table that a test may change, and notes the profiles that it is asked for."""

    def __init__(self, size=5, **settings):
        self.payoffs = 0.8 * np.random.default_rng(0).random((size, size, 2))
        self.size, self.settings, self.asked = size, settings, []

    def __call__(self, profiles, rng):
        self.asked += map(tuple, np.atleast_2d(profiles).tolist())
        noise = 0 if self.settings.get("deterministic") else 0.1 * rng.random(profiles.shape)
        return self.payoffs[*profiles.T] + noise

    def gap(self, size=None):
        size = size or self.size
        known = eq.FiniteGame(np.moveaxis(self.payoffs[:size, :size], -1, 0))
        return eq.cce_gap(known, np.full((size, size), size**-2)).value

    def certify(self, samples, size=None, version="v1", max_queries=400, rng=0):
        size, self.asked = size or self.size, []
        game = eq.SimulatorGame(self, [size] * 2, version=version, **self.settings)
        play = np.full((size, size), size**-2)
        return eq.certify(game, play, samples=samples, max_queries=max_queries, rng=rng)


KINDS = [{}, {"deterministic": True}, {"deterministic": True, "vectorized": True}]


@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_a_change_to_any_one_action_is_caught(settings):
    table = Table(8, **settings)
    table.certify(samples := eq.Samples())
    for seed, action in enumerate([*np.eye(8)[:, :, None, None], *np.eye(8)[:, None, :, None]]):
        changed = Table(8, **settings)
        changed.payoffs += 0.05 * action
        with pytest.raises(eq.SimulatorError, match=CHANGED):
            changed.certify(pickle.loads(pickle.dumps(samples)), rng=seed)


@pytest.mark.parametrize("shift", [0.05, 5], ids=["within bounds", "past them"])
@pytest.mark.parametrize("settings", KINDS, ids=str)
def test_a_change_that_was_caught_is_never_missed_again(settings, shift, tmp_path):
    table, path = Table(**settings), tmp_path / "work"
    table.certify(eq.Samples(path))
    table.certify(pickle.loads(pickle.dumps(eq.Samples(path))), rng=1)
    before = table.payoffs.copy()
    table.payoffs[table.asked[0]] += shift  # One profile, which this seed checks.
    with pytest.raises(eq.SimulatorError) as caught:
        table.certify(eq.Samples(path), rng=1)
    caught.value.samples.save(tmp_path / "copy")
    stores = [
        eq.Samples(path),
        eq.Samples(tmp_path / "copy"),
        pickle.loads(pickle.dumps(caught.value.samples)),
    ]
    for seed, samples in enumerate(2 * stores):
        with pytest.raises(eq.SimulatorError, match=f"{CHANGED}|outside its bounds"):
            table.certify(samples, max_queries=400 if seed < 3 else 30, rng=seed)
    table.payoffs = before
    found = table.certify(eq.Samples(path))
    assert found.lower - 1e-9 <= table.gap() <= found.upper + 1e-9


def test_a_job_that_cannot_repeat_the_call_is_refused_until_one_has():
    table = Table(vectorized=True, batch_size=16)
    table.certify(samples := eq.Samples(), max_queries=4000)
    table.payoffs += 0.05
    with pytest.raises(eq.SimulatorError, match=CHANGED):
        table.certify(samples)
    table.payoffs -= 0.05
    with pytest.raises(eq.SimulatorError, match="max_queries leaves too few"):
        table.certify(samples, max_queries=1)
    with pytest.raises(eq.SimulatorError, match="lacks one of its actions"):
        table.certify(samples, size=2)
    assert table.certify(samples, version="v2").queries > 300
    table.certify(samples)
    assert table.certify(samples, size=2).upper >= table.gap(2)


def test_a_simulator_that_is_wrongly_marked_deterministic_is_checked_too():
    def game(shift):
        return eq.SimulatorGame(
            lambda a, rng: a / 2 + shift + 0 * rng.random(), [2, 2], deterministic=True, version="v1"
        )

    samples = eq.certify(game(0), np.eye(2) / 2, max_queries=100, rng=0).samples
    with pytest.raises(eq.SimulatorError, match=CHANGED):
        eq.certify(game(0.1), np.eye(2) / 2, max_queries=100, samples=samples)


@pytest.mark.parametrize("version", [None, "v1"])
def test_spot_checks_are_paid_for_but_are_no_samples(version):
    asked = []
    game = eq.SimulatorGame(
        lambda a, rng: asked.append(tuple(a)) or (a[::-1] + a) % 4 / 3,
        [4, 4],
        deterministic=True,
        version=version,
    )
    found = eq.approximate_cce(game, rng=0)
    assert len(found.samples) == len(set(asked)) < len(asked) == found.queries


def test_repeating_a_deterministic_job_adds_no_samples():
    table = Table(4, deterministic=True)
    game = eq.SimulatorGame(table, [4, 4], deterministic=True, version="v1")
    held = len(samples := eq.approximate_cce(game, rng=0).samples)
    assert len(eq.approximate_cce(game, samples=samples).samples) == held
