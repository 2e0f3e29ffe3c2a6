"""What a saved result keeps of its game: enough to label a plot or a report, and no payoffs."""

import math
from typing import Any, NamedTuple

from eqlearn.core.errors import InputError
from eqlearn.games.base import DiscreteGame, Game
from eqlearn.games.bayesian import BayesianGame, is_bayesian
from eqlearn.games.simulator import SimulatorGame


class _Space(NamedTuple):
    """In place of a convex set."""

    size: int


def outline_of(game: Game) -> dict[str, Any]:
    bounds = None if math.isinf(game.ranges.max()) else game.bounds.tolist()
    names = {"bounds": bounds, "player_labels": game.player_labels, "title": game.title}
    if not game.discrete:
        return {"kind": "continuous", "sizes": game.sizes, **names}
    if is_bayesian(game):
        names |= {"types": game.types, "type_labels": game.type_labels, "roles": game.roles}
        return {
            "kind": "bayesian",
            "sizes": game.sizes,
            "action_labels": game.given_action_labels,
            "prior": [marginal.tolist() for marginal in game.prior.marginals],
            **names,
        }
    kind = "simulator" if game.simulated else "discrete"
    return {"kind": kind, "sizes": game.sizes, "action_labels": vars(game).get("action_labels"), **names}


def stand_in(kind: str, sizes: list[int], **names: Any) -> Game:
    if kind == "bayesian":
        return BayesianGame(_not_saved, sizes, **names)
    if kind == "simulator":
        return SimulatorGame(_not_saved, sizes, **names)
    return DiscreteGame(sizes, **names) if kind == "discrete" else Game(list(map(_Space, sizes)), **names)


def _not_saved(*query: Any) -> Any:
    raise InputError("a saved result does not keep its game's payoffs")
