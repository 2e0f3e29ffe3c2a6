import re
from types import SimpleNamespace

import numpy as np
import pytest

import eqlearn as eq
from eqlearn.engine.match import Match
from eqlearn.learners import Custom, Exp3
from tests.support import ROOT, random_game

GAME = eq.FiniteGame([[4, 0, 3]])


class Listener:
    def __init__(self, actions):
        self.actions, self.played, self.heard = actions, [], []

    def act(self, rng):
        self.played.append(rng.integers(self.actions))
        return self.played[-1]

    def update(self, round_played, action, loss):
        self.heard.append((len(self.played) + 1, round_played, action, loss))


def listen(rounds, delays, replicas=1, rng=0, mixed=False, **options):
    made = []
    learner = Custom(lambda actions: made.append(Listener(actions)) or made[-1], **options)
    return eq.simulate(GAME, rounds, learner, delays, replicas, rng, mixed=mixed), made


def constant(action, **more):
    return Custom(lambda _: SimpleNamespace(act=lambda rng: action, update=lambda *feedback: None, **more))


def test_each_replica_hears_its_own_losses_when_they_are_due():
    _, listeners = listen(5, np.array([3, 1, 1, 9, 1]), replicas=3)
    for listener in listeners:
        assert [heard[:2] for heard in listener.heard] == [(3, 2), (4, 1), (4, 3)]
        for _, s, action, loss in listener.heard:
            assert (action, loss) == (listener.played[s - 1], [0, 1, 0.25][action])
    assert len({tuple(listener.played) for listener in listeners}) == 3


def test_full_information_is_the_loss_of_every_action():
    _, (listener,) = listen(4, 2, full_information=True)
    assert [heard[3].tolist() for heard in listener.heard] == [[0, 1, 0.25]] * 2


def test_the_seed_fixes_the_generator_that_it_is_given():
    first, again, other = (listen(30, 1, rng=seed)[1][0].played for seed in (1, 1, 2))
    assert first == again != other


def test_without_a_strategy_the_mixed_record_holds_its_actions():
    run, (listener,) = listen(50, 1, mixed=True)
    assert run.strategies[0] == pytest.approx(np.bincount(listener.played) / 50)


@pytest.mark.parametrize("action", [3, -1, 1.0, 0.5, None, "1", [1]])
def test_an_action_that_does_not_exist_is_refused(action):
    with pytest.raises(eq.InputError, match=r"act in round 1 returned .* not an integer from 0 to 2"):
        eq.simulate(GAME, 10, constant(action))


@pytest.mark.parametrize("chances", [[1, 0], [1, 1, 1], [2, -1, 0], [np.nan, 0, 1]])
def test_a_strategy_that_is_no_distribution_is_refused(chances):
    with pytest.raises(eq.InputError, match="strategy in round 1"):
        eq.simulate(GAME, 10, constant(0, strategy=lambda: chances), mixed=True)


def test_a_bad_factory_is_refused():
    shared = Listener(2)
    with pytest.raises(eq.InputError, match="a class or a function"):
        Custom(shared)
    for factory, message in (str, "lacks act"), (lambda actions: shared, "a new object on each call"):
        with pytest.raises(eq.InputError, match=f"player 1, Custom: .*{message}"):
            eq.simulate(random_game((2, 2)), 10, [Exp3(), Custom(factory)], replicas=2)


def test_the_manual_runs_and_its_own_learners_learn():
    names = {"__name__": __name__}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "learners.md").read_text(), re.DOTALL):
        exec(code, names)
    for learner in Custom(names["EpsilonGreedy"]), names["FollowTheLeader"]():
        assert eq.simulate(eq.FiniteGame([[0, 4, 3]]), 2000, learner, 5, 8, rng=0).strategies[0][1] > 0.8
    match = Match(GAME, 10, names["FollowTheLeader"](), replicas=8)
    match.play_until(10)
    assert match.blocks[0].compiled


SADDLE = eq.SaddleGame(
    lambda x, y: (x[0] - 0.3) ** 2 - (y[0] - 0.7) ** 2,
    [eq.sets.Box(0, 1), eq.sets.Simplex(2)],
    (-1, 1),
    gradient=lambda x, y: (2 * (x - 0.3), [-2 * (y[0] - 0.7), 0]),
)


class Descent:
    def __init__(self, interval):
        self.interval, self.point = interval, interval.center

    def act(self, rng):
        return self.point

    def update(self, round_played, point, gradient):
        self.point = np.clip(self.point - 0.1 * gradient, self.interval.low, self.interval.high)


def test_it_can_follow_gradients_on_a_convex_set():
    run = eq.simulate(SADDLE, 500, [Custom(Descent, full_information=True), constant([0.25, 0.75])], 3, 2)
    assert run.strategies[0] == pytest.approx([0.3], abs=0.01)
    assert run.strategies[1] == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("point", [[0.5, 0.6], [1.5, -0.5], [1], [[0.5, 0.5]], [np.nan, 1], "middle", None])
def test_a_point_outside_the_set_is_refused(point):
    with pytest.raises(eq.InputError, match="act in round 1"):
        eq.simulate(SADDLE, 10, [constant(0.5), constant(point)])
