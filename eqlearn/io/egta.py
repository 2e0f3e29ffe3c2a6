"""The JSON of EGTAOnline and of its library gameanalysis, for role-symmetric games."""

import unicodedata
from collections import defaultdict
from typing import Any

import numpy as np

from eqlearn.core.checks import finite_array, whole_number
from eqlearn.core.errors import InputError
from eqlearn.core.limits import check_payoffs
from eqlearn.games.finite import FiniteGame
from eqlearn.io import observations
from eqlearn.io.names import described
from eqlearn.io.tables import TableOptions
from eqlearn.queries.records import ProfileSummary

MAX_SEATS = 1000

_Group = tuple[str, str, int, Any]
"""A role, a strategy, how many play it, and their mean payoff or a list with that of each observation."""


def is_egta(document: Any) -> bool:
    keys = set(document) if isinstance(document, dict) else set()
    return "kind" not in keys and "profiles" in keys and ("roles" in keys or "strategies" in keys)


def read_egta(document: dict[str, Any], options: TableOptions) -> FiniteGame:
    """Return a FiniteGame if every profile has one payoff with no count, and otherwise an EmpiricalGame."""
    options.allow_only(["bounds", "counts"], "EGTAOnline's JSON")
    place = "the roles"
    try:
        sizes, strategies = _roles(document)
        roles = [role for role, size in sizes.items() for _ in range(size)]
        check_payoffs(len(roles) * len(document["profiles"]))
        parts, counted = [], False
        for number, profile in enumerate(document["profiles"], 1):
            place = f"profile {number}"
            groups, count, deviations = _groups(profile)
            counted = counted or count is not None or any(isinstance(group[3], list) for group in groups)
            parts.append(_summary(groups, count, deviations, sizes, strategies))
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing or unknown") from None
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{place}: {error}") from None
    if not (parts := [part for part in parts if part.queries]):
        raise InputError("the game has no payoffs")
    numbers = [number for size in sizes.values() for number in range(1, size + 1)]
    players = [
        f"{role} {number}" if sizes[role] > 1 else role for role, number in zip(roles, numbers, strict=True)
    ]
    names = observations.GameNames(
        players, [list(strategies[role]) for role in roles], str(document.get("name") or "")
    )
    summary = ProfileSummary.pooled(parts)
    log = observations.empirical_game(summary, names, options.bounds, roles)
    is_known = not counted and log.tabular and len(summary.counts) == len(parts)
    if is_known if options.counts is None else not options.counts:
        game = FiniteGame(log.to_finite().payoffs, *names)
        game.roles = log.roles
        return described(game, "EGTAOnline's known payoffs, symmetric within each role")
    return described(
        log, f"EGTAOnline's observations, with each role's seats pooled: {observations.extent(log)}"
    )


def _roles(document: dict[str, Any]) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """Return each role's number of players, and the number of each of its strategies."""
    if "roles" in document:
        listed = [(role["name"], role["count"], role["strategies"]) for role in document["roles"]]
    else:
        listed = [(role, size, document["strategies"][role]) for role, size in document["players"].items()]
    sizes = {
        str(role): whole_number(size, f"the count of {role!r}", most=MAX_SEATS) for role, size, _ in listed
    }
    whole_number(sum(sizes.values()), "the number of players", most=MAX_SEATS)
    strategies = {
        str(role): {_composed(name): place for place, name in enumerate(names)} for role, _, names in listed
    }
    if any(
        not isinstance(names, list) or len(names) != len(strategies[str(role)]) for role, _, names in listed
    ):
        raise InputError("each role needs a list of strategies with different names")
    return sizes, strategies


def _composed(name: object) -> str:
    return unicodedata.normalize("NFC", str(name))


def _groups(profile: dict[str, Any]) -> tuple[list[_Group], int | None, list[float]]:
    """Return a profile's groups. If their payoffs are means, also the count and the standard deviations."""
    if "symmetry_groups" not in profile:
        return (
            [(role, name, size, paid) for role, rows in profile.items() for name, size, paid in rows],
            None,
            [],
        )
    listed = profile["symmetry_groups"]
    if "observations" not in profile:
        count = whole_number(profile.get("observations_count", 1), "observations_count", 0)
        groups = [
            (group["role"], group["strategy"], group["count"], group["payoff"] if count else [])
            for group in listed
        ]
        return (
            groups,
            count,
            [np.nan if group.get("payoff_sd") is None else group["payoff_sd"] for group in listed],
        )
    payoffs = defaultdict(list)
    for observation in profile["observations"]:
        paid = defaultdict(list)
        for group in observation.get("symmetry_groups", []):
            paid[group["id"]].append(group["payoff"])
        for player in observation.get("players", []):
            paid[player["sid"]].append(player["p"])
        for group in listed:
            if not paid[group["id"]]:
                raise InputError(f"an observation has no payoff for {group['strategy']!r}")
            payoffs[group["id"]].append(finite_array(paid[group["id"]], "payoffs").mean())
    return (
        [(group["role"], group["strategy"], group["count"], payoffs[group["id"]]) for group in listed],
        None,
        [],
    )


def _summary(
    groups: list[_Group],
    count: int | None,
    deviations: list[float],
    sizes: dict[str, int],
    strategies: dict[str, dict[str, int]],
) -> ProfileSummary:
    """Seat the players of a profile role by role, in the order of their strategies."""
    places = [
        (list(sizes).index(role) if role in sizes else sizes[role], strategies[role][_composed(name)])
        for role, name, *_ in groups
    ]
    players = [whole_number(size, f"the count of {name!r}", 0, MAX_SEATS) for _, name, size, _ in groups]
    for role, size in sizes.items():
        if (
            seated := sum(number for number, group in zip(players, groups, strict=True) if group[0] == role)
        ) != size:
            raise InputError(f"the role {role!r} has {size} players, but {seated} are listed")
    payoffs = [finite_array(paid, f"the payoffs of {name!r}").ravel() for _, name, _, paid in groups]
    if len(set(map(len, payoffs))) > 1:
        raise InputError("its strategies have different numbers of payoffs")
    table = np.array(payoffs)
    means = table.sum(axis=1) / max(table.shape[1], 1)
    scatter = ((table - means[:, None]) ** 2).sum(axis=1)
    if count is not None and count > 1:
        scatter = np.square(np.array(deviations, np.float64)) * (count - 1)
    order = sorted(range(len(groups)), key=places.__getitem__)
    seats = np.repeat(order, np.take(players, order))
    counts = np.array([table.shape[1] if count is None else count])
    return ProfileSummary(np.array(places)[None, seats, 1], counts, means[None, seats], scatter[None, seats])
