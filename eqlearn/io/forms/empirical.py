"""An EmpiricalGame as a document, with its counts."""

from typing import Any

import numpy as np

from eqlearn.core.checks import real_array
from eqlearn.core.errors import InputError
from eqlearn.distributions import checked_profiles
from eqlearn.games.base import DiscreteGame
from eqlearn.io.documents import Fields
from eqlearn.io.observations import GameNames, empirical_game
from eqlearn.queries.empirical import EmpiricalGame
from eqlearn.queries.records import ProfileSummary

_UNKNOWN = -1.0
"""A scatter that the observations did not give. JSON has no NaN."""


def read(fields: Fields) -> EmpiricalGame:
    names, labels = fields.names(), fields.get("action_labels", list)
    if not all(isinstance(actions, list) for actions in labels):
        raise InputError("action_labels must hold a list for each player")
    named = DiscreteGame(list(map(len, labels)), None, **names)
    profiles = checked_profiles(fields.array("profiles"), named.shape)
    counts, means, scatter = map(fields.array, ["counts", "means", "scatter"])
    if counts.shape != profiles.shape[:1] or not means.shape == scatter.shape == profiles.shape:
        raise InputError("each profile needs a count, and a mean and a scatter for each player")
    if ((counts < 1) | (counts > 1e15) | (counts % 1 != 0)).any():
        raise InputError("counts must be whole numbers of at least 1")
    summary = ProfileSummary(profiles, counts.astype(np.int64), means, np.where(scatter < 0, np.nan, scatter))
    even = fields.get("even", int | float, None)
    bounds = fields.get("bounds", list, None)
    return empirical_game(
        summary,
        GameNames(named.player_labels, named.action_labels, named.title),
        None if bounds is None else real_array(bounds, "bounds"),
        fields.get("roles", list, None),
        even,
    )


def write(game: EmpiricalGame) -> dict[str, Any]:
    profiles, counts, means, scatter = game.observed
    bounds = game.observation_bounds.tolist() if np.isfinite(game.observation_bounds).all() else None
    content = {
        "kind": "empirical",
        "player_labels": game.player_labels,
        "action_labels": game.action_labels,
        "roles": game.roles,
        "even": game.even,
        "bounds": bounds,
        "profiles": profiles.tolist(),
        "counts": counts.tolist(),
        "means": means.tolist(),
        "scatter": np.nan_to_num(scatter, nan=_UNKNOWN).tolist(),
    }
    return {key: value for key, value in content.items() if value is not None}
