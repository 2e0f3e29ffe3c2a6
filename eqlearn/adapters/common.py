"""What several adapters need."""

from collections.abc import Mapping, Sequence
from typing import Any

from eqlearn.core.checks import one_per_player
from eqlearn.core.errors import InputError, kind_of


def require(found: Any, wanted: str, *attributes: str) -> None:
    if not all(hasattr(found, attribute) for attribute in attributes):
        raise InputError(f"expected {wanted}, not {kind_of(found)}")


def is_population(policies: Any) -> bool:
    return isinstance(policies, Mapping | list | tuple)


def populations(policies: Any, players: int) -> tuple[list[list[Any]], list[Sequence[Any]]]:
    """Each player's policies and their names, from one population for all or a list with one for each.

    A population is a list of policies, or a dict from names to policies.
    """
    if not is_population(policies) or not policies:
        raise InputError("policies must be a list or dict of policies, or a list with one such per player")
    is_nested = not isinstance(policies, Mapping) and all(map(is_population, policies))
    members: list[list[Any]] = []
    names: list[Sequence[Any]] = []
    for player, own in enumerate(
        one_per_player(policies if is_nested else [policies] * players, players, "policies")
    ):
        members.append(list(own.values() if isinstance(own, Mapping) else own))
        names.append(list(own) if isinstance(own, Mapping) else range(len(own)))
        if not own:
            raise InputError(f"player {player} has no policies")
        for name, policy in zip(names[-1], members[-1], strict=True):
            if not callable(policy) and not hasattr(policy, "action_probabilities"):
                raise InputError(f"policy {name!r} of player {player} is {kind_of(policy)}, not a policy")
    return members, names
