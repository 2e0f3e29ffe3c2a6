"""PettingZoo's parallel environments, as contests between policies."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from eqlearn.adapters.common import is_population, populations, require
from eqlearn.core.arrays import Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.games.simulator import SimulatorGame


def from_pettingzoo(env: Any, policies: Any, bounds: Any, max_steps: int = 100_000) -> SimulatorGame:
    """The game in which each agent picks a policy, and gets the sum of its rewards in one episode.

    Parameters
    ----------
    env
        A parallel environment. Players are in the order of `env.possible_agents`.
    policies
        A list of policies, or a dict from names to policies, for all agents; or one such population for
        each agent, in a list or in a dict by agent. A policy is a `function(observation, rng)` that
        returns an action.
    bounds
        (low, high) for the sum of an agent's rewards, or one such pair for each agent.
    max_steps
        An episode that runs longer is an error.
    """
    require(env, "a PettingZoo parallel environment", "possible_agents", "reset", "step")
    if hasattr(env, "agent_iter"):
        raise InputError("this environment takes turns; use parallel_env(), or pettingzoo's aec_to_parallel")
    agents = list(env.possible_agents)
    if isinstance(policies, Mapping) and all(map(is_population, policies.values())):
        if policies.keys() != set(agents):
            raise InputError(f"there are policies for {list(policies)}, but the agents are {agents}")
        policies = [policies[agent] for agent in agents]
    members, names = populations(policies, len(agents))
    return SimulatorGame(
        _Episode(env, dict(zip(agents, members, strict=True)), whole_number(max_steps, "max_steps")),
        [len(own) for own in members],
        bounds,
        player_labels=agents,
        action_labels=names,
        title=getattr(env, "metadata", {}).get("name", ""),
    )


class _Episode:
    """Threads take turns with the one environment, and each worker process gets a copy."""

    def __init__(self, env: Any, policies: dict[Any, list[Any]], max_steps: int) -> None:
        self._env, self._policies, self._max_steps = env, policies, max_steps
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._env, self._policies, self._max_steps)

    def __call__(self, profile: Integers, rng: np.random.Generator) -> list[float]:
        env, returns = self._env, dict.fromkeys(self._policies, 0.0)
        chosen = {agent: self._policies[agent][index] for agent, index in zip(returns, profile, strict=True)}
        with self._lock:
            seen, _ = env.reset(seed=int(rng.integers(2**31)))
            for _ in range(self._max_steps):
                seen, rewards, *_ = env.step({agent: chosen[agent](seen[agent], rng) for agent in env.agents})
                for agent, reward in rewards.items():
                    returns[agent] += float(reward)
                if not env.agents:
                    return list(returns.values())
        raise InputError(f"the episode had not ended after max_steps = {self._max_steps:,} steps")
