import itertools
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

import eqlearn as eq
from tests.adapters.support import asymmetric, episodes, profiles
from tests.simulators import answers


def repeated_game(payoffs):
    """Two rounds for agents out of alphabetical order, then a noisy bonus for the one that stays."""

    class Repeated(pytest.importorskip("pettingzoo").ParallelEnv):
        possible_agents = ("c", "a", "b")

        def reset(self, seed=None, options=None):
            self.agents, self.round, self.rng = sorted(self.possible_agents), 0, np.random.default_rng(seed)
            return dict.fromkeys(self.agents, 0), {}

        def step(self, actions):
            self.round += 1
            if self.round == 3:
                rewards, self.agents = {"a": self.rng.random()}, []
            else:
                paid = payoffs[:, *(actions[agent] for agent in self.possible_agents)]
                rewards = dict(zip(self.possible_agents, paid, strict=True))
                self.agents = self.agents if self.round == 1 else ["a"]
            return dict.fromkeys(actions, self.round), rewards, {}, {}, {}

    return Repeated()


@asymmetric
def test_pettingzoo(game):
    pure = {
        agent: [lambda seen, rng, a=action: a for action in range(count)]
        for agent, count in sorted(zip("cab", game.shape, strict=True))
    }
    ours = eq.adapters.from_pettingzoo(repeated_game(game.payoffs), pure, (-100, 100))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(
            answers, [ours] * 2, itertools.repeat(profiles(game)), map(np.random.default_rng, [0, 0])
        )
    bonus = first - 2 * game.payoffs.reshape(3, -1).T
    assert ours.player_labels == ("c", "a", "b")
    assert not bonus[:, [0, 2]].any()
    assert 0 < bonus[:, 1].min() < 0.5 < bonus[:, 1].max() < 1
    assert np.array_equal(first, second)


def test_pettingzoo_mistakes_are_named():
    env, policies = repeated_game(np.zeros((3, 1, 1, 1))), [lambda seen, rng: 0]
    with pytest.raises(eq.InputError, match="the agents are"):
        eq.adapters.from_pettingzoo(env, {"a": policies}, (0, 1))
    endless = eq.adapters.from_pettingzoo(env, policies, (0, 1), max_steps=2)
    with pytest.raises(eq.SimulatorError, match="max_steps"):
        answers(endless, np.zeros((1, 3), int), np.random.default_rng(0))


def classic(name):
    pytest.importorskip("pygame")
    return pytest.importorskip(f"pettingzoo.classic.{name}")


def any_legal(observation, rng, action_mask):
    return rng.choice(np.flatnonzero(action_mask))


def first_legal(observation, rng):
    return observation["action_mask"].argmax()


def test_random_tic_tac_toe_has_its_known_value():
    game = eq.adapters.from_pettingzoo(classic("tictactoe_v3").env(), [any_legal], (-1, 1))
    payoffs = episodes(game, 400)
    assert not payoffs.sum(axis=1).any()
    assert abs(payoffs[:, 0].mean() - (737 - 363) / 1260) < 4 * payoffs[:, 0].std() / 20
    assert set(payoffs[:, 0]) == {-1, 0, 1}


def test_connect_four_on_a_process_pool(processes):
    game = eq.adapters.from_pettingzoo(classic("connect_four_v3").env(), [first_legal, any_legal], (-1, 1))
    assert episodes(game, 1).tolist() == [[1, -1]]  # Filling columns in turn gives the starter the top row.
    here, there = (
        eq.certify(game, [[1, 0], [1, 0]], max_queries=20, rng=0, executor=pool) for pool in (None, processes)
    )
    assert here.samples.to_frame().equals(there.samples.to_frame())


def test_turns_and_parallel_steps_give_the_same_sums():
    rps = classic("rps_v2")
    policies = [lambda seen, rng: rng.integers(3)]
    turns, parallel = (
        episodes(eq.adapters.from_pettingzoo(env, policies), 10) for env in (rps.env(), rps.parallel_env())
    )
    assert np.array_equal(turns, parallel)
    assert abs(turns).max() > 1


def test_sampling_an_action_space_follows_rng():
    env = classic("tictactoe_v3").env()
    policies = {
        agent: [lambda seen, rng, agent=agent: env.action_space(agent).sample(seen["action_mask"])]
        for agent in env.possible_agents
    }
    game = eq.adapters.from_pettingzoo(env, policies, (-1, 1))
    assert np.array_equal(episodes(game, 15), episodes(cloudpickle.loads(cloudpickle.dumps(game)), 15))
    assert np.array_equal(episodes(game, 15), episodes(game, 15))


def take_away():
    """Agents take numbers from 1 to 4 in turn, and are paid them. The mask is in the info."""
    base = pytest.importorskip("pettingzoo").AECEnv
    from gymnasium.spaces import Discrete

    class TakeAway(base):
        possible_agents = ("a", "b")

        def action_space(self, agent):
            return Discrete(4, start=1)

        def observe(self, agent):
            return self.luck

        def reset(self, seed=None, options=None):
            self.agents, self.agent_selection, self.luck = ["a", "b"], "a", seed
            self.left = np.ones(4, np.int8)
            self.infos = {agent: {"action_mask": self.left} for agent in self.agents}
            self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
                dict.fromkeys(self.agents, 0) for _ in range(4)
            )

        def step(self, action):
            if self.terminations[agent := self.agent_selection]:
                self._was_dead_step(action)
                return
            self.left[action - 1], self._cumulative_rewards[agent] = 0, 0
            self.rewards = {"a": 0, "b": 0, agent: action}
            self._accumulate_rewards()
            self.terminations = dict.fromkeys(self.agents, not self.left.any())
            self.agent_selection = "b" if agent == "a" else "a"

    return TakeAway()


def greedy(observation, rng, action_mask):
    return np.flatnonzero(action_mask)[-1] + 1


def test_a_mask_in_the_info_is_passed_on_and_enforced():
    game = eq.adapters.from_pettingzoo(take_away(), [greedy, lambda seen, rng: 4], version="v2", max_steps=4)
    assert episodes(game, 1).tolist() == [[4 + 2, 3 + 1]]
    assert game.version == "v2"
    assert np.isinf(game.bounds).all()
    with pytest.raises(eq.SimulatorError, match=r"policy of b chose 4.*only \[1, 2, 3\]"):
        episodes(game, 1, profile=[0, 1])
    with pytest.raises(eq.SimulatorError, match="max_steps"):
        episodes(eq.adapters.from_pettingzoo(take_away(), [greedy], max_steps=3), 1)


def test_one_agent_s_draws_leave_the_others_luck_alone():
    met = []

    def wasteful(observation, rng, action_mask):
        rng.random(5)
        return greedy(observation, rng, action_mask)

    def watcher(observation, rng, action_mask):
        met.append((observation, rng.random()))
        return greedy(observation, rng, action_mask)

    game = eq.adapters.from_pettingzoo(take_away(), [[greedy, wasteful], [watcher]])
    for profile in [0, 0], [1, 0]:
        episodes(game, 3, profile=profile)
    assert met[:6] == met[6:]
    assert len(set(met)) == 6
