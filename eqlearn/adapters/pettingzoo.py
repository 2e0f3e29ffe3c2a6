"""PettingZoo's parallel and turn-based environments, as contests between policies."""

import inspect
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from eqlearn.adapters.common import Population, is_population, populations, require
from eqlearn.adapters.protocols import PettingZooEnv
from eqlearn.core.arrays import Integers
from eqlearn.core.checks import whole_number
from eqlearn.core.errors import InputError
from eqlearn.games.simulator import SimulatorGame

if TYPE_CHECKING:
    from eqlearn.adapters.shipping import Recipe

AgentPolicies = Population[Callable[..., object]]

_MASK = "action_mask"
_Act = Callable[[Any, Any], Any]
"""An agent in one episode: from an observation and its action mask to an action."""


def from_pettingzoo(
    env: PettingZooEnv,
    policies: AgentPolicies | Sequence[AgentPolicies] | Mapping[str, AgentPolicies],
    bounds: ArrayLike | None = None,
    max_steps: int = 100_000,
    *,
    version: str | None = None,
) -> SimulatorGame:
    """Make the game in which each agent picks a policy, and gets the sum of its rewards in one episode.

    Parameters
    ----------
    env
        A parallel or a turn-based (AEC) environment. Players are in the order of `env.possible_agents`.
    policies
        A list of policies, or a dict from names to policies, for all agents; or one such population for
        each agent, in a list or in a dict by agent. A policy is a `function(observation, rng)` that
        returns an action. If it also has a parameter `action_mask`, that gets the mask from the
        observation or the info, or None.
    bounds
        (low, high) for the sum of an agent's rewards, or one such pair for each agent. Without them,
        bounds on a gap are asymptotic.
    max_steps
        An episode that runs longer is an error.
    version
        As in `SimulatorGame`: your word that each label still stands for the same policy.

    Returns
    -------
    SimulatorGame
        A query plays one episode. A policy's label is its name, or its position in a list.
    """
    require(env, "a PettingZoo environment", "possible_agents", "reset", "step")
    agents = list(env.possible_agents)
    by_player: object = policies
    if isinstance(policies, Mapping) and all(map(is_population, policies.values())):
        if policies.keys() != set(agents):
            raise InputError(f"there are policies for {list(policies)}, but the agents are {agents}")
        by_player = [policies[agent] for agent in agents]
    members, labels = populations(by_player, len(agents), callable)
    return SimulatorGame(
        PettingZooEpisode(env, dict(zip(agents, members, strict=True)), whole_number(max_steps, "max_steps")),
        [len(population) for population in members],
        bounds,
        player_labels=agents,
        action_labels=labels,
        title=getattr(env, "metadata", {}).get("name", ""),
        version=version,
    )


class PettingZooEpisode:
    """Threads take turns with the one environment, and each worker process gets a copy."""

    def __init__(self, env: PettingZooEnv, policies: dict[Any, list[Any]], max_steps: int) -> None:
        self._env, self._policies, self._max_steps = env, policies, max_steps
        self._takes_mask = {agent: list(map(_takes_mask, members)) for agent, members in policies.items()}
        self._spaced_agents = [agent for agent in policies if _has_action_space(env, agent)]
        self._lock = threading.Lock()

    def __reduce__(self) -> "Recipe":
        from eqlearn.adapters.shipping import ReseedingPickler

        return ReseedingPickler().ship(type(self), self._env, self._policies, self._max_steps)

    def __call__(self, profile: Integers, rng: np.random.Generator) -> list[float]:
        env, returns = self._env, dict.fromkeys(self._policies, 0.0)
        env_seed, *seeds = rng.integers(2**31, size=1 + len(returns) + len(self._spaced_agents)).tolist()
        acts = {
            agent: self._seat(agent, index, seeds.pop())
            for agent, index in zip(returns, profile, strict=True)
        }
        play = self._take_turns if hasattr(env, "agent_iter") else self._move_together
        with self._lock:
            start = env.reset(seed=env_seed)
            for agent in self._spaced_agents:  # Random policies are often written as `space.sample(mask)`.
                env.action_space(agent).seed(seeds.pop())
            for agent, reward in play(acts, start):
                returns[agent] += float(reward)
        return list(returns.values())

    def _seat(self, agent: Any, index: int, seed: int) -> _Act:
        policy, rng = self._policies[agent][index], np.random.default_rng(seed)
        if self._takes_mask[agent][index]:
            return lambda observation, mask: policy(observation, rng, action_mask=mask)
        return lambda observation, mask: policy(observation, rng)

    def _steps(self) -> Iterator[int]:
        yield from range(self._max_steps)
        raise InputError(f"the episode had not ended after max_steps = {self._max_steps:,} steps")

    def _move_together(self, acts: dict[Any, _Act], start: Any) -> Iterator[tuple[Any, float]]:
        """Play a parallel environment, and yield each reward with its agent."""
        env, steps, (seen, infos) = self._env, self._steps(), start
        while env.agents:
            next(steps)
            masks = {agent: _mask(seen[agent], infos and infos.get(agent)) for agent in env.agents}
            actions = {agent: acts[agent](seen[agent], mask) for agent, mask in masks.items()}
            seen, rewards, *_, infos = env.step(actions)
            yield from rewards.items()

    def _take_turns(self, acts: dict[Any, _Act], start: None) -> Iterator[tuple[Any, float]]:
        """Play a turn-based environment. An agent hears its rewards at its next turn, or when it leaves."""
        env: Any = self._env
        steps = self._steps()
        for agent in env.agent_iter(self._max_steps * (len(acts) + 1) + 1):
            observation, reward, terminated, truncated, info = env.last()
            yield agent, reward
            action = None
            if not (terminated or truncated):
                next(steps)
                mask = _mask(observation, info)
                action = acts[agent](observation, mask)
                self._check_legal(agent, action, mask)
            env.step(action)
        if env.agents:
            raise InputError(f"the environment never removed its finished agents {env.agents}")

    def _check_legal(self, agent: Any, action: Any, mask: Any) -> None:
        """Raise where the classic games would end the episode with a forfeit, and so hide the mistake."""
        if mask is None or np.ndim(action) or np.ndim(mask[0]):
            return
        first = getattr(self._env.action_space(agent), "start", 0) if agent in self._spaced_agents else 0
        if action not in (legal := (np.flatnonzero(mask) + first).tolist()):
            raise InputError(
                f"the policy of {agent} chose {action!r}, but its action mask allows only {legal}"
            )


def _mask(observation: object, info: object) -> Any:
    for holder in observation, info:
        if isinstance(holder, Mapping) and _MASK in holder:
            return holder[_MASK]
    return None


def _takes_mask(policy: Callable[..., object]) -> bool:
    with suppress(ValueError):  # Some built-in functions have no signature.
        return _MASK in inspect.signature(policy).parameters
    return False


def _has_action_space(env: PettingZooEnv, agent: object) -> bool:
    """Tell whether the environment declares one. PettingZoo's base class warns and raises if it does not."""
    with warnings.catch_warnings(action="ignore"), suppress(AttributeError, KeyError):
        return hasattr(env.action_space(agent), "seed")
    return False
