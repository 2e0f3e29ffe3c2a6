"""Each replica's own numbers."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure

import eqlearn as eq
from eqlearn.core.resources import MemoryRoom
from tests.engine.scenarios import bandit, network, play, saddle, simulator, table
from tests.engine.test_checkpoints import assert_resumes, eager  # noqa: F401
from tests.engine.test_engine import DELAYS, ROUNDS, STEPS, naive_replicas, three_learners
from tests.engine.test_stored_checkpoints import FORMATS, TRACK
from tests.fixtures import unpacked
from tests.naive import play as naive
from tests.slow import assert_same
from tests.support import ROOT, random_game


@pytest.mark.parametrize("shape", [(3, 2, 4), (40, 30, 20)])
@pytest.mark.parametrize("track", [{}, {"gap": eq.cce_gap}], ids=["side by side", "apart"])
def test_each_replica_s_numbers_are_those_of_the_naive_loop(shape, track):
    game, weights = random_game(shape), naive.common_weights(STEPS)
    run = eq.simulate(game, ROUNDS, three_learners(), DELAYS, 3, rng=2, track=track, by_replica=True)
    found = run.history.by_replica
    for replica, (_, profiles) in enumerate(naive_replicas(game, 3, 2)):
        for look, t in enumerate(run.history.rounds):
            shares, actions = weights[:t] / weights[:t].sum(), np.transpose(profiles[:t])
            gains = naive.regrets(game.payoffs, profiles[:t], shares)
            assert found.discounted_regret[look, replica] == pytest.approx(gains)
            assert found.payoffs[look, replica] == pytest.approx(game.payoffs[:, *actions] @ shares)
            assert found.strategies[2][look, replica] == pytest.approx(
                np.bincount(actions[2], shares, shape[2])
            )
            for gaps in found.cce_gap, *found.tracked.values():
                assert gaps[look, replica] == pytest.approx(max(*gains, 0))
        plain = naive.regrets(game.payoffs, profiles, np.ones(ROUNDS))
        assert run.by_replica.regret[replica] == pytest.approx(plain)
    assert list(found.tracked) == list(run.by_replica.tracked) == list(track)


@pytest.mark.parametrize(
    "make", [table, bandit, network, saddle, simulator, partial(eq.catalog.private_first_price, 2, 3, 4)]
)
def test_a_run_is_the_mean_of_its_replicas(make, tmp_path):
    game = make()
    plain, run = (eq.simulate(game, 60, replicas=4, rng=0, by_replica=kept) for kept in (False, True))
    assert_same(replace(run, history=replace(run.history, by_replica=None)), plain)
    assert run.by_replica.payoffs.std(axis=0) == pytest.approx(run.history.payoffs.std[-1])
    assert run.history.by_replica.payoffs.mean(axis=1) == pytest.approx(run.history.payoffs.mean)
    assert run.by_replica.strategies[-1].mean(axis=0) == pytest.approx(run.strategies[-1])
    assert run.history.by_replica.strategies[0].mean(axis=1) == pytest.approx(run.history.strategies[0])
    run.save(tmp_path / "run.npz")
    assert_same(eq.load_run(tmp_path / "run.npz"), run)
    eq.export_csv(game, run.history, tmp_path / "history.csv")
    assert "replica" not in (tmp_path / "history.csv").read_text()


def test_a_replica_s_cloud_of_points_has_its_own_mean():
    track = {"mean": lambda game, cloud: cloud.weights @ cloud.points[0][:, 0]}
    found = eq.simulate(saddle(), 60, replicas=3, rng=0, track=track, by_replica=True).by_replica
    assert found.tracked["mean"] == pytest.approx(found.strategies[0][:, 0])
    assert len(set(found.tracked["mean"])) == 3


@pytest.mark.usefixtures("eager")
def test_the_replicas_histories_resume_exactly_and_need_the_same_setting(tmp_path):
    run = partial(eq.simulate, table(), 600, replicas=3, rng=0, track={"gap": eq.cce_gap})
    assert_resumes(partial(run, by_replica=True), tmp_path / "work")
    with pytest.raises(eq.InputError, match="different by_replica"):
        run(checkpoint=tmp_path / "work")


@pytest.mark.parametrize("version", FORMATS)
def test_a_checkpoint_without_the_replicas_histories_cannot_give_them(version, tmp_path):
    with pytest.raises(eq.InputError, match=r"replica"):
        play("table", checkpoint=unpacked(version, "table", tmp_path), track=TRACK, by_replica=True)


def test_a_result_of_0_1_0_has_no_replicas_of_its_own():
    assert eq.load_run(ROOT / "tests" / "fixtures" / "run-1.npz").by_replica is None


@pytest.mark.parametrize(("track", "job"), [({}, "the histories of"), (TRACK, "a record of play for each")])
def test_histories_that_cannot_fit_are_refused_before_play(track, job, monkeypatch):
    monkeypatch.setattr("eqlearn.core.memory.memory_room", lambda: MemoryRoom(2**30, 2**30, "this machine"))
    with pytest.raises(eq.InputError, match=job):
        eq.simulate(random_game((200, 2)), 10**12, replicas=5000, track=track, by_replica=True)


def test_a_band_spans_the_middle_of_the_replicas():
    values = np.outer([1, 2], np.arange(11) ** 2)
    ax = eq.plots.band([1, 2], values, Figure().subplots())
    assert ax.lines[0].get_ydata().tolist() == [35, 70]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1]) == {1, 2, 81, 162}
    with pytest.raises(eq.InputError, match="a row of replicas for each x"):
        eq.plots.band([1, 2], values.T)
