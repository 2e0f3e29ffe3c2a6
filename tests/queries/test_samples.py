import errno
import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import eqlearn as eq
from eqlearn.queries import samples as store
from eqlearn.queries.recall import Recall
from eqlearn.queries.records import Calls, Origin, size_in_bytes, summed_up
from eqlearn.queries.sample_file import SampleFile
from eqlearn.queries.source import PayoffSource

TABLE = np.random.default_rng(0).random((4, 4, 2))
NAMES = "ash", "birch", "cedar", "dogwood"


class League:
    """Notes the agents and the first random number of each call that it completes."""

    def __init__(self, order=(0, 1, 2), failing=None, error=KeyboardInterrupt, shift=0.0):
        self.order, self.failing, self.error, self.shift, self.calls = order, failing, error, shift, []

    def __call__(self, profile, rng):
        if len(self.calls) == self.failing:
            raise self.error
        agents = tuple(self.order[action] for action in profile)
        self.calls.append((agents, luck := rng.random()))
        own = np.random.default_rng([int(luck * 2**53), *agents])
        return (TABLE[agents] + own.random(2)) / 2.5 + self.shift

    def game(self, **settings):
        labels = [[NAMES[agent] for agent in self.order]] * 2
        return eq.SimulatorGame(self, [len(self.order)] * 2, action_labels=labels, **settings)


JOBS = {
    "cce": partial(eq.approximate_cce, epsilon=0.03),
    "learners": partial(eq.approximate_cce, epsilon=0.1, refine=False, delays=3),
    "certify": lambda game, **more: eq.certify(game, np.full((3, 3), 1 / 9), epsilon=0.2, **more),
}


def test_samples_hold_every_answer_by_label():
    answers = []

    def pay(profile, rng):
        answers.append((*profile, *(TABLE[tuple(profile)] * rng.random())))
        return answers[-1][2:]

    game = eq.SimulatorGame(
        pay, [2, 3], player_labels=["row", "column"], action_labels=[["a", "b"], ["x", "y", "z"]]
    )
    found = eq.approximate_cce(game, 0.05, rng=0)
    table, answers = found.samples.to_frame().set_index(["row", "column"]), np.array(answers)
    assert len(found.samples) == found.queries == table["count"].sum() == len(answers)
    seen = answers[(answers[:, 0] == 1) & (answers[:, 1] == 2)]
    expected = [len(seen), *seen[:, 2:].mean(axis=0), *seen[:, 2:].std(axis=0, ddof=1)]
    assert table.loc["b", "z"].tolist() == pytest.approx(expected)
    assert len(pickle.loads(pickle.dumps(found)).samples) == found.queries


@pytest.mark.parametrize("threads", [0, 3])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("name", JOBS)
def test_under_a_version_no_completed_query_is_asked_again(name, error, threads, tmp_path):
    whole, first, second, path = League(), League(failing=150, error=error), League(), tmp_path / "work"
    expected = JOBS[name](whole.game(version="v1"), rng=0)
    with ThreadPoolExecutor(3) as pool:
        job = partial(JOBS[name], checkpoint=path, executor=pool if threads else None, retries=0)
        with pytest.raises((KeyboardInterrupt, eq.SimulatorError)) as stopped:
            job(first.game(version="v1"), rng=0)
    kept = len(stopped.value.samples)
    assert kept == len(eq.Samples(path)) >= len(first.calls) - 2 * threads
    resumed = JOBS[name](second.game(version="v1"), checkpoint=path, rng=1)
    assert resumed.queries == len(second.calls) <= expected.queries - kept + 16
    assert len(set(second.calls) & set(first.calls)) <= 16 + 2 * threads
    assert resumed.deviations().equals(expected.deviations())


class Batched:
    """Notes the profile and the luck of each row."""

    def __init__(self):
        self.rows = []

    def __call__(self, profiles, rng):
        luck = rng.random(profiles.shape)
        self.rows += zip(*profiles.T, luck[:, 0], strict=True)
        return 1.0 * (luck < TABLE[*profiles.T])

    def game(self, batch_size, bounds=(0, 1)):
        return eq.SimulatorGame(self, [4, 4], bounds, vectorized=True, batch_size=batch_size, version="v1")


def test_a_search_that_takes_another_way_asks_for_no_stored_row():
    first, second = Batched(), Batched()
    samples = eq.approximate_ce(first.game(256), 0.1, rng=0).samples
    held, found = len(samples), eq.approximate_ce(second.game(256, (-1, 2)), 0.1, samples=samples)
    spot_checks = found.queries - (len(samples) - held)
    assert len(samples) > held
    assert not set(first.rows) & set(second.rows[spot_checks:])


@pytest.mark.parametrize("batch_size", [None, 8])
def test_recalled_comparisons_keep_their_luck_in_common_and_never_count_it_twice(batch_size):
    def ask(rows, failing=None):
        """Two draws, each of two calls. The first player is paid its luck."""
        asked = []

        def pay(profiles, rng):
            if len(asked) == failing:
                raise KeyboardInterrupt
            asked.append(len(profiles))
            return np.column_stack([rng.random(len(profiles)), profiles[:, 1] / 4])

        game = eq.SimulatorGame(pay, [4, 4], vectorized=True, batch_size=batch_size, version="v1")
        origin, calls = Origin.of(game, 1), np.tile([[[0, 1]], [[0, 2]]], (2, rows, 1))
        recall = Recall(samples, origin)
        source = PayoffSource(game, np.random.default_rng(0), samples=samples, origin=origin, recall=recall)
        payoffs = source.ask_in_common(calls, np.array([0, 0, 1, 1]))
        assert (4 * payoffs[..., 1] == calls[..., 1]).all()
        assert (payoffs[::2, :, 0] == payoffs[1::2, :, 0]).all()
        assert len(set(payoffs[::2, :, 0].flat)) == 2 * rows
        return sum(asked)

    samples = eq.Samples()
    with pytest.raises(KeyboardInterrupt):
        ask(3, failing=1)
    assert [ask(3), ask(3), ask(5)] == [9, 0, 8 if batch_size else 20]


def test_answers_that_were_summed_up_do_not_guide_the_version_that_replays_their_noise(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 5000)
    samples = eq.approximate_cce(Batched().game(64), 0.1, rng=0).samples
    origin = samples.batches()[0].origin
    assert samples.guidance(origin)() is None
    assert samples.guidance(replace(origin, version="v2"))().queries == len(samples)


@pytest.mark.parametrize(
    ("search", "players", "settings"),
    [
        (eq.approximate_cce, 2, {"vectorized": True}),
        (eq.approximate_cce, 2, {"symmetric": True}),
        (eq.approximate_nash, 3, {}),
    ],
    ids=["vectorized", "roles", "nash"],
)
def test_an_executor_takes_the_same_way_through_the_samples(search, players, settings):
    def pay(profiles, rng):
        return 0.9 * TABLE[profiles, np.roll(profiles, 1, -1), 0] + 0.1 * rng.random(profiles.shape)

    game = eq.SimulatorGame(pay, [4] * players, version="v1", **settings)
    alone = search(game, 0.03 if players == 2 else 0.2, rng=0)
    with ThreadPoolExecutor(64) as pool:
        pooled = search(game, 0.03 if players == 2 else 0.2, samples=alone.samples, executor=pool)
    assert (len(pooled.samples), pooled.gap_bound) == (alone.queries, alone.gap_bound)


def test_a_grown_and_reordered_population_keeps_its_samples():
    first = eq.approximate_cce(League((0, 1, 2)).game(version="v1"), 0.02, rng=0)
    grown = League((2, 3, 0, 1))
    again = eq.approximate_cce(grown.game(version="v1", bounds=(0, 1.1)), 0.02, samples=first.samples)
    afresh = eq.approximate_cce(League((2, 3, 0, 1)).game(version="v1"), 0.02, rng=0)
    old = sum(3 not in agents for agents, _ in grown.calls)
    assert old < again.queries < afresh.queries
    means = np.moveaxis((TABLE[np.ix_(grown.order, grown.order)] + 0.5) / 2.5, -1, 0)
    assert eq.cce_gap(eq.FiniteGame(means), again.distribution).value <= again.gap_bound
    assert len(again.samples.to_frame()) == 16


@pytest.mark.parametrize("versions", [(None, None), ("v1", "v2"), ("v1", None)])
def test_without_the_same_version_stored_answers_only_guide(versions, tmp_path):
    """The file that the simulator reads has changed, which no fingerprint could see."""
    seen = []

    def shop(profile, rng):
        seen.append(rng.random())
        return prices[profile] + 0.05 * seen[-1]

    for version, prices in zip(versions, np.array([[0.9, 0.1], [0.1, 0.9]]), strict=True):
        before = set(seen)
        found = eq.approximate_cce(
            eq.SimulatorGame(shop, [2, 2], version=version), 0.02, rng=0, checkpoint=tmp_path / "w"
        )
        assert prices.max() - found.distribution.marginals()[0] @ prices <= found.gap_bound + 1e-9
        assert not before & set(seen[-found.queries :])  # The same seed must not bring the same noise.


def test_stored_answers_shorten_the_search_of_another_version():
    def cost(samples, seed):
        return eq.approximate_cce(League((0, 1, 2, 3)).game(), 0.01, rng=seed, samples=samples).queries

    rich = eq.approximate_cce(League((0, 1, 2, 3)).game(), 1e-4, max_queries=6000, rng=9).samples
    guided = [cost(pickle.loads(pickle.dumps(rich)), seed) for seed in range(3)]
    assert sum(guided) < sum(cost(eq.Samples(), seed) for seed in range(3))


def test_a_spot_check_that_disagrees_is_an_error():
    samples = eq.approximate_cce(League().game(version="v1"), 0.05, rng=0).samples
    with pytest.raises(eq.SimulatorError, match=r"changed under version 'v1'.*new version"):
        eq.approximate_cce(League(shift=0.01).game(version="v1"), 0.05, samples=samples)


def test_a_simulator_with_randomness_of_its_own_passes_its_spot_checks():
    own = np.random.default_rng(0)
    game = eq.SimulatorGame(lambda a, rng: 1.0 * (own.random(2) < TABLE[tuple(a)]), [3, 3], version="v1")
    first = eq.approximate_cce(game, 0.05, rng=0)
    assert eq.approximate_cce(game, 0.05, samples=first.samples).queries < 45


@pytest.mark.parametrize("settings", [{"batch_size": 256}, {"deterministic": True}])
def test_even_a_small_store_is_checked(settings):
    def game(table):
        def pay(profiles, rng):
            return table[*profiles.T] * (1 if "deterministic" in settings else rng.random(profiles.shape))

        return eq.SimulatorGame(pay, [4, 4], vectorized=True, version="v1", **settings)

    changed = np.where(np.arange(4)[:, None, None] % 2, 1 - TABLE, TABLE)
    for seed in range(5):
        samples = eq.approximate_cce(game(TABLE), 0.2, rng=seed).samples
        with pytest.raises(eq.SimulatorError, match="changed under version"):
            eq.approximate_cce(game(changed), 0.2, samples=samples, rng=seed)


def test_rare_prizes_from_a_simulator_s_own_generator_are_not_taken_for_a_change():
    own, play = np.random.default_rng(0), [np.full(2, 0.5)] * 2
    game = eq.SimulatorGame(lambda a, rng: [own.random() < 0.03, 0], [2, 2], version="v1")
    for seed in range(16):
        first = eq.certify(game, play, max_queries=850, rng=seed)
        assert eq.certify(game, play, max_queries=900, samples=first.samples, rng=seed).upper < 0.2


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_script_that_seeds_its_own_generator_does_not_replay_its_noise(make):
    def script(samples):
        own, idle, drawn = make(0), make(1), []
        game = eq.SimulatorGame(lambda a, rng: [idle and (drawn.append(own.random()) or drawn[-1])], [2])
        eq.certify(game, [[0.5, 0.5]], max_queries=50, samples=samples, rng=0)
        assert idle.random() == make(1).random()
        return drawn

    first = script(samples := eq.Samples())
    copy = pickle.loads(pickle.dumps(samples))
    second = script(samples)
    assert not set(first) & set(second)
    assert script(copy) == second


def test_samples_of_a_game_that_has_changed_do_not_hold_up_a_nash_search():
    def game(table):
        pay = lambda cells, rng: 1.0 * (rng.random(cells.shape) < table[*cells.T])  # noqa: E731
        return eq.SimulatorGame(pay, [4, 4], vectorized=True, batch_size=256)

    stale = eq.certify(game(1 - TABLE), np.full((4, 4), 1 / 16), max_queries=100_000, rng=0).samples
    assert eq.approximate_nash(game(TABLE), 0.1, max_queries=20_000, samples=stale, rng=0).certified


def test_saving_loses_no_samples(tmp_path, caplog):
    path = tmp_path / "kept.samples"
    first, second = (JOBS["cce"](League().game(), max_queries=count, rng=0) for count in (90, 40))
    for samples in first.samples, first.samples, second.samples:
        samples.save(path)
    held = {file.name: len(eq.Samples(file)) for file in tmp_path.glob("kept*")}
    assert held == {"kept.samples": second.queries, "kept.old1.samples": first.queries}
    assert "now in kept.old1.samples" in caplog.text
    with pytest.raises(eq.InputError, match="holds a simulator's samples"):
        first.save(path)
    with eq.Samples(path).writing(), pytest.raises(eq.InputError, match="another job"):
        first.samples.save(path)


def test_play_that_was_fitted_to_the_samples_is_not_judged_by_their_luck():
    """Action 0 is worth 0.5 as all others are, but it is the one that was luckiest."""
    game = eq.SimulatorGame(
        lambda a, rng: 1.0 * (rng.random(a.shape) < 0.5), [30], (0, 1), True, version="v", batch_size=999
    )
    for seed in range(6):
        samples = eq.approximate_cce(game, 1e-3, max_queries=3000, rng=seed).samples
        table = samples.to_frame()
        luckiest = np.eye(30)[int(table["Player 0"][table["mean Player 0"].idxmax()])]
        found = eq.certify(game, [luckiest], max_queries=600, samples=samples)
        assert found.queries > 500
        assert found.deviations()["high"].min() >= 0


def test_many_stored_answers_settle_a_new_question():
    game = eq.SimulatorGame(
        lambda a, rng: 1.0 * (rng.random(a.shape) < 0.5), [2, 2], (0, 1), True, version="v", batch_size=9999
    )
    samples = eq.certify(game, np.full((2, 2), 0.25), max_queries=200_000, rng=0).samples
    found = eq.certify(game, np.eye(2) / 2, epsilon=0.03, samples=samples)
    assert found.upper <= 0.03
    assert found.queries < 0.03 * len(samples)


def test_an_answer_past_the_bounds_is_kept_for_wider_ones():
    own = np.random.default_rng(0)
    make = partial(eq.SimulatorGame, lambda a, rng: [20.0 * (own.random() < 0.05) * a[0]], [2], version="v1")
    with pytest.raises(eq.SimulatorError, match="outside its bounds") as stopped:
        eq.approximate_cce(make(), rng=0)
    assert stopped.value.samples.to_frame()["mean Player 0"].max() > 0
    with pytest.raises(eq.SimulatorError, match="outside its bounds"):
        eq.approximate_cce(make(), samples=stopped.value.samples)
    assert eq.approximate_cce(make((0, 20)), 0.3, samples=stopped.value.samples).certified


def test_a_second_writer_is_refused_and_may_follow_the_first(tmp_path):
    path, game, refusals = tmp_path / "work", League().game(), []
    other = eq.Samples(path)

    def intrude(done, total):
        if not refusals:
            with pytest.raises(eq.InputError, match="another job is writing"):
                eq.certify(game, np.eye(3) / 3, samples=other)
            refusals.append(done)

    first = eq.approximate_cce(game, 0.05, rng=0, checkpoint=path, progress=intrude)
    second = eq.certify(game, np.eye(3) / 3, max_queries=100, samples=other)
    assert refusals
    assert len(eq.Samples(path)) == len(other) == first.queries + second.queries


def test_a_file_that_was_cut_short_goes_on_and_a_damaged_one_is_left_alone(tmp_path):
    path, job = tmp_path / "work", partial(eq.certify, League().game(), np.eye(3) / 3, max_queries=50)
    job(checkpoint=path)
    whole = path.read_bytes()
    job(checkpoint=path)
    path.write_bytes(path.read_bytes()[: len(whole) + 700])
    kept = len(eq.Samples(path))
    assert 40 <= kept < 100
    assert job(checkpoint=path).queries + kept == len(eq.Samples(path))
    for content, message in (
        (whole[:-9] + b"?" + whole[-8:], "damaged after byte"),
        (b"a,b\n1,2\n", "does not hold"),
    ):
        path.write_bytes(content)
        with pytest.raises(eq.InputError, match=message):
            job(checkpoint=path)
        assert path.read_bytes() == content


def test_a_full_disk_does_not_end_a_healthy_job(tmp_path, monkeypatch, caplog):
    def fail(self, batches):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(SampleFile, "append", fail)
        found = eq.approximate_cce(League().game(), 0.05, rng=0, checkpoint=tmp_path / "work")
    assert found.certified
    assert caplog.text.count("No space left") == 1
    found.samples.save(tmp_path / "work")
    assert len(eq.Samples(tmp_path / "work")) == found.queries


def test_a_cheap_simulator_takes_bounded_memory(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 20_000)
    for shape, version in ([3, 3], None), ([9] * 5, None), ([3, 3], "v1"):
        game = eq.SimulatorGame(
            lambda a, rng: rng.random(a.shape), shape, (0, 1), True, version=version, batch_size=500
        )
        found = eq.certify(game, [np.full(size, 1 / size) for size in shape], max_queries=30_000, rng=0)
        assert sum(field.nbytes for batch in found.samples.batches() for field in batch.answers) < 45_000
        assert len(found.samples) == found.queries or len(shape) == 5


def test_summing_up_many_players_takes_little_more_memory_than_the_answers(monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", cap := 10**6)
    monkeypatch.setattr("eqlearn.core.arrays._ENTRIES_AT_ONCE", cap // 128)
    game = eq.SimulatorGame(lambda a, rng: rng.random(a.shape), [9] * 100, vectorized=True, batch_size=50)
    source = PayoffSource(game, rng := np.random.default_rng(0), samples=eq.Samples())
    tracemalloc.start()
    try:
        for _ in range(100):
            source.ask(rng.integers(9, size=(50, 100)))
            source._first_answers.clear()
        assert tracemalloc.get_traced_memory()[1] < 4.5 * cap
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("players", "chance"), [(3, 0.5), (11, 0.85)])
def test_parts_that_are_summed_up_in_steps_agree_with_pandas(monkeypatch, players, chance):
    monkeypatch.setattr("eqlearn.queries.records._POOLED_AT_ONCE", 100)
    monkeypatch.setattr("eqlearn.core.arrays._ENTRIES_AT_ONCE", 100 * players // 3)
    rng, none = np.random.default_rng(0), np.zeros(0)
    payoffs = rng.random((20, 60, 1, players))
    profiles = rng.geometric(chance, payoffs.shape).astype(np.uint8)
    parts = [Calls(*part, none, none) for part in zip(profiles, payoffs, strict=True)]
    parts[1] = parts[1]._replace(profiles=np.asfortranarray(profiles[1]))
    parts[-1] = parts[-1]._replace(profiles=profiles[-1].astype(np.int64))
    groups = pd.DataFrame(payoffs.reshape(-1, players)).groupby(list(profiles.reshape(-1, players).T))
    summary = summed_up(parts)
    summary = summary.select(np.lexsort(summary.profiles.T[::-1]))
    assert summary.counts.tolist() == groups.size().tolist()
    assert summary.means == pytest.approx(groups.mean().to_numpy())
    assert summary.scatter / summary.counts[:, None] == pytest.approx(groups.var(ddof=0).to_numpy())
    busiest = summed_up([summary], 5 * size_in_bytes(summary.select([0])))
    assert sorted(busiest.counts, reverse=True) == groups.size().nlargest(5).tolist()


def test_the_swap_gap_of_a_deterministic_simulator_asks_for_each_profile_once():
    asked = []
    game = eq.SimulatorGame(
        lambda a, rng: asked.append(tuple(a)) or np.sin(a + a.sum()), [4] * 3, (-1, 1), deterministic=True
    )
    for joint in (
        np.full((4, 4, 4), 1 / 64),
        eq.JointDistribution([[0, 0, 0], [0, 0, 1]], [0.5, 0.5], (4, 4, 4)),
    ):
        asked.clear()
        eq.ce_gap(game, joint)
        assert len(asked) == len(set(asked)) <= 64


def test_spawned_generators_follow_the_call():
    game = eq.SimulatorGame(lambda a, rng: [child.random() for child in rng.spawn(1) + rng.spawn(1)], [2, 2])
    alone = eq.certify(game, np.eye(2) / 2, max_queries=200, rng=0)
    with ThreadPoolExecutor(4) as pool:
        assert eq.certify(game, np.eye(2) / 2, max_queries=200, rng=0, executor=pool).upper == alone.upper
    table = alone.samples.to_frame()
    assert (table["std Player 0"] > 0.2).all()
    assert (table["mean Player 0"] != table["mean Player 1"]).all()


def test_a_simulator_that_draws_is_never_taken_for_deterministic(caplog):
    def lottery(profile, rng):
        return [100.0 * (rng.random() < 1e-4) if profile[0] else 0.005]

    game = eq.SimulatorGame(lottery, [2], (0, 100), deterministic=True)
    found = eq.approximate_cce(game, 1, rng=0)
    assert (found.exact, found.confidence) == (False, 0.95)
    assert "treated as noisy" in caplog.text
    with pytest.raises(eq.SimulatorError, match="drew from rng"):
        eq.ce_gap(game, [1, 0])


def test_a_version_survives_the_loss_of_batches():
    def pay(profiles, rng):
        return rng.random(profiles.shape)

    batched = eq.SimulatorGame(pay, [2, 2], vectorized=True, batch_size=16, version="v1")
    first = eq.approximate_cce(batched, 0.05, rng=0)
    assert eq.approximate_cce(
        eq.SimulatorGame(pay, [2, 2], version="v1"), 0.05, samples=first.samples
    ).certified
