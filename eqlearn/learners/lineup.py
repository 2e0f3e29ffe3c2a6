"""Who plays a game. Under anonymous feedback, the right learner for one player depends on the others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from eqlearn.core.errors import InputError
from eqlearn.games.bandit import StochasticBandit
from eqlearn.games.base import Game
from eqlearn.learners.base import Learner, Role, require_learner
from eqlearn.learners.defaults import default_learner
from eqlearn.learners.phased_ucb import PhasedUcb
from eqlearn.learners.shared_blocks import SharedBlocks, block_length, typical_delay
from eqlearn.learners.tsallis_inf import TsallisInf


def line_up(game: Game, named: Sequence[Any], roles: Sequence[Role]) -> list[Learner]:
    """Each player's learner, given those that the user named and None for the rest."""
    for player, (learner, role) in enumerate(zip(named, roles, strict=True)):
        if learner is not None and require_learner(learner).needs_timestamps and role.anonymous:
            raise InputError(f"player {player}, {_refusal(learner, role)}")
    if isinstance(game, StochasticBandit) and named[0] is None and roles[0].anonymous:
        return [PhasedUcb()]
    block = _common_block(named, roles)
    return [_learner(learner, role, block) for learner, role in zip(named, roles, strict=True)]


def _common_block(named: Sequence[Any], roles: Sequence[Role]) -> int:
    """The length of the blocks that the players share, or 1 if nobody needs any."""
    if given := [learner.block for learner in named if isinstance(learner, SharedBlocks) and learner.block]:
        return max(given)
    sharing = [
        role
        for learner, role in zip(named, roles, strict=True)
        if isinstance(learner, SharedBlocks) or (learner is None and role.anonymous)
    ]
    return block_length(sharing) if sharing else 1


def _learner(named: Learner | None, role: Role, block: int) -> Learner:
    if isinstance(named, SharedBlocks) and named.block is None:
        return replace(named, block=block)
    if named is not None:
        return named
    # A player that hears back within a block could react to an action that is being held, so it must hold
    # its own too. One that hears back later cannot.
    if role.anonymous or (block > 1 and typical_delay(role) < block):
        finite = isinstance(role.action_set, int)
        return SharedBlocks(TsallisInf() if finite else default_learner(role), block)
    return default_learner(role)


def _refusal(learner: Learner, role: Role) -> str:
    name = type(learner).__name__
    need, inner = "to know which round each payoff is from", name
    if learner.full_information:
        need, inner = "full information", "TsallisInf" if isinstance(role.action_set, int) else "Fkm"
    return (
        f"{name}: it needs {need}, but Composite feedback gives only totals, without timestamps; use a "
        f"wrapper, as in SharedBlocks({inner}()) for a game or CompositeWrapper({inner}()) for a lone "
        "player, or name no learner"
    )
