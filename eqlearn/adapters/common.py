"""What several adapters need."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from eqlearn.core.checks import one_per_player
from eqlearn.core.errors import InputError, kind_of

Member = TypeVar("Member")
Population = Sequence[Member] | Mapping[str, Member]


def require(found: object, wanted: str, *attributes: str) -> None:
    if not all(hasattr(found, attribute) for attribute in attributes):
        raise InputError(f"expected {wanted}, not {kind_of(found)}")


def is_population(policies: object) -> bool:
    return isinstance(policies, Mapping | list | tuple)


def populations(
    policies: Any, players: int, is_policy: Callable[[Any], bool]
) -> tuple[list[list[Any]], list[Sequence[Any]]]:
    """List each player's policies and their labels, from one population for all or a list with one for each.

    A population is a dict from labels to policies, or a list. Samples are shared by label, so a list's
    labels are its positions: they stay as the list grows, which names and reprs need not do.
    """
    if not is_population(policies) or not policies:
        raise InputError("policies must be a list or dict of policies, or a list with one such per player")
    is_nested = not isinstance(policies, Mapping) and all(map(is_population, policies))
    members: list[list[Any]] = []
    labels: list[Sequence[Any]] = []
    for player, population in enumerate(
        one_per_player(policies if is_nested else [policies] * players, players, "policies")
    ):
        if not population:
            raise InputError(f"player {player} has no policies")
        labelled = population if isinstance(population, Mapping) else dict(enumerate(population))
        for label, policy in labelled.items():
            if not is_policy(policy):
                raise InputError(f"policy {label!r} of player {player} is {kind_of(policy)}, not a policy")
        members.append(list(labelled.values()))
        labels.append(list(labelled))
    return members, labels
