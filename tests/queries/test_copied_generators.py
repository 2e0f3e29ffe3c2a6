"""Noise that does not come from `rng` itself, on workers."""

import ctypes
import multiprocessing
import pickle
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import cloudpickle
import numba
import numpy as np
import pytest
from scipy import stats

import eqlearn as eq
from eqlearn.games.generator_search import reachable_generators
from eqlearn.games.replayable_rng import draw_states
from eqlearn.queries.copied_noise import CopiedNoiseWatch
from eqlearn.queries.game_copy import Provenance
from eqlearn.queries.source import PayoffSource
from eqlearn.queries.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore:.*fork")
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="it forks, to be quick")

MODULE_RNG, SEEDS = np.random.default_rng(0), np.random.SeedSequence(0)


class Holder:
    shared = random.Random(0)

    def __init__(self):
        self.parts = {"dice": [np.random.RandomState(0)]}

    def roll(self):
        return self.parts["dice"][0].random()


def stream():
    rng = np.random.default_rng(0)
    while True:
        yield rng.random()


STREAM = stream()
next(STREAM)


def from_stream():
    return next(STREAM)


def from_module():
    return MODULE_RNG.random()


def from_children():
    return np.random.default_rng(SEEDS.spawn(1)[0]).random()


def from_spawned():
    return MODULE_RNG.spawn(1)[0].random()


def from_c():
    return ctypes.CDLL(None).rand() / 2**31


def from_numpy():
    return np.random.random()  # noqa: NPY002


def forked(workers=4):
    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"))


def recorded(game, pool):
    source = PayoffSource(game, np.random.default_rng(0), workers=Workers(pool))
    return source.ask(np.zeros((20, game.players), int))


@needs_fork
def test_workers_draw_apart_from_any_generator_that_can_be_reseeded():
    draws = [from_numpy, from_module, from_children, from_spawned, from_stream, from_c, random.random]
    draws += [
        Holder().roll,
        lambda: Holder.shared.random(),
        stats.uniform().rvs,
        np.random.default_rng(0).random,
    ]
    payoffs = []
    for _ in range(2):  # Nor do the workers of a second pool repeat the first.
        with forked() as pool:
            game = eq.SimulatorGame(lambda profile, rng: [draw() for draw in draws], [1] * len(draws))
            payoffs += [recorded(game, pool) for _ in range(2)]
    assert [len(set(column)) for column in np.concatenate(payoffs).T] == [80] * len(draws)


class Pickling(ThreadPoolExecutor):
    """Serialises tasks for threads of this process, as Dask does with `processes=False`."""

    def submit(self, *task):
        return super().submit(*pickle.loads(cloudpickle.dumps(task)))


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, Pickling])
def test_the_user_s_own_process_is_never_reseeded_and_its_game_is_not_copied(kind):
    held, before = np.random.default_rng(0), (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    with kind(2) as pool:
        found = recorded(eq.SimulatorGame(lambda profile, rng: [held.random()], [1]), pool)
    assert sorted([*found[:, 0], held.random()]) == sorted(np.random.default_rng(0).random(21))
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before  # noqa: NPY002


def test_generators_that_the_game_does_not_name_are_left_alone():
    assert MODULE_RNG.bit_generator in reachable_generators(from_module)
    assert MODULE_RNG.bit_generator not in reachable_generators(from_children)


class Congruential:
    """A generator of the user's own making."""

    state = 1

    def __call__(self, profile, rng):
        self.state = self.state * 48271 % (2**31 - 1)
        return [float(self.state < 0.56 * 2**31) if profile[0] else 0.5]


class SeedsItselfLate:
    rng = None

    def __call__(self, profile, rng):
        time.sleep(0.001)
        self.rng = self.rng or np.random.default_rng(0)
        return [self.rng.random()]


@needs_fork
@pytest.mark.parametrize(
    ("function", "cause"), [(Congruential, "cannot be reseeded"), (SeedsItselfLate, "same seed")]
)
def test_other_copied_generators_are_refused_with_the_cause(function, cause):
    with forked() as pool, pytest.raises(eq.SimulatorError, match=f"repeat each other's noise.*{cause}"):
        eq.certify(eq.SimulatorGame(function(), [2]), [[1, 0]], max_queries=3000, rng=0, executor=pool)


@needs_fork
def test_seeding_in_each_call_gives_the_same_result_as_without_a_pool():
    def seeding(profile, rng):
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        return (profile + np.random.random(2)) / 2  # noqa: NPY002

    certify = partial(eq.certify, eq.SimulatorGame(seeding, [2, 2]), np.eye(2) / 2, max_queries=300, rng=0)
    with forked() as pool:
        assert certify(executor=pool).upper == certify().upper


@needs_fork
def test_a_game_of_openspiel_that_samples_itself_is_refused_unless_the_adapter_seeds_it():
    game = pytest.importorskip("pyspiel").load_game("negotiation")
    adapted = eq.adapters.from_openspiel(game, [lambda state, player: state.legal_actions()[-1]])
    bare = eq.SimulatorGame(lambda profile, rng: [len(str(game.new_initial_state().child(0))) / 1e4], [1])
    with forked(2) as pool:
        assert (recorded(adapted, pool) == recorded(adapted, None)).all()
        with pytest.raises(eq.SimulatorError, match="negotiation draws from a generator of its own"):
            recorded(bare, pool)


def test_the_watch_does_not_mistake_common_random_numbers_for_copies():
    def watch(shared):
        rng, watcher = np.random.default_rng(0), CopiedNoiseWatch()
        for turn, states in enumerate(draw_states(rng, 600).reshape(-1, 2, 5)):
            noise = rng.random(2)
            for copy in range(2):
                state, payoff = states[copy * ("state" not in shared)], noise[copy * ("noise" not in shared)]
                watcher.observe(
                    np.array([[copy]]),
                    state,
                    np.array([[payoff]]),
                    Provenance(copy, (turn, turn), True, None),
                )

    watch([])
    watch(["state", "noise"])
    with pytest.raises(eq.SimulatorError, match="repeat each other's noise"):
        watch(["noise"])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.spawn(2)[1].random(),
        lambda rng: np.random.default_rng(rng.bit_generator.seed_seq.spawn(1)[0]).random(),
        lambda rng: stats.qmc.Sobol(1, seed=rng).random(1)[0, 0],
        lambda rng: stats.qmc.Halton(1, seed=rng).random(1)[0, 0],
        lambda rng: stats.qmc.LatinHypercube(1, seed=rng).random(1)[0, 0],
        lambda rng: stats.beta.rvs(2, 2, random_state=rng),
    ],
)
def test_what_is_made_from_rng_follows_the_call(draw):
    game = eq.SimulatorGame(lambda profile, rng: [draw(rng)], [1])
    with ThreadPoolExecutor(4) as pool:
        found = recorded(game, pool)
    assert (found == recorded(game, None)).all()
    assert len(np.unique(found)) == len(found)


@needs_fork
def test_numba_s_generator_is_reseeded_though_each_worker_has_seeded_it():
    seed, draw = numba.njit(lambda: np.random.seed(0)), numba.njit(lambda: np.random.random())  # noqa: NPY002
    seed()
    with ProcessPoolExecutor(3, multiprocessing.get_context("fork"), seed) as pool:
        found = recorded(eq.SimulatorGame(lambda profile, rng: [time.sleep(0.002) or draw()], [1]), pool)
    assert len(np.unique(found)) == len(found)
