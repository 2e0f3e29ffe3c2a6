"""Files that say how a game is played: a joint distribution, or a strategy for each player."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError
from eqlearn.distributions import JointDistribution, are_strategies, as_distribution, as_strategies
from eqlearn.games.base import Game, is_discrete
from eqlearn.games.bayesian import is_bayesian
from eqlearn.io.documents import parse_json
from eqlearn.io.files import read_table_text, reading
from eqlearn.io.npy import read_array
from eqlearn.point_clouds import PointCloud, as_cloud, as_profile

Play = JointDistribution | PointCloud | list[Floats]


def load_play(path: str | PathLike[str], game: Game) -> Play:
    """Read a distribution or strategies for `game`, from JSON or from a table (`.csv`, `.tsv`, `.txt`).

    JSON numbers actions from 0, and may be what a command printed with `--json`. Tables name actions
    by their labels. A `.npy` file holds a dense distribution.

    Parameters
    ----------
    path
        The file to read.
    game
        The game whose labels and sizes it must fit.

    Returns
    -------
    distribution or list of numpy.ndarray
        Joint play, or a strategy for each player.
    """
    with reading(path) as file:
        if file.suffix.lower() == ".json":
            return _from_document(parse_json(file.read_bytes()), game)
        if file.suffix.lower() not in {".csv", ".tsv", ".txt", ".npy"}:
            raise InputError("the file's name must end in .json, .npy, .csv, .tsv or .txt")
        if not is_discrete(game):
            raise InputError("the points of a continuous game go in a .json file")
        if file.suffix.lower() == ".npy":
            return as_distribution(read_array(file), game.shape)
        from eqlearn.io.play_tables import parse_play_table

        return parse_play_table(read_table_text(file), game)


def _from_document(document: Any, game: Game) -> Play:
    if isinstance(document, list):
        return _from_lists(document, game)
    fields = document if isinstance(document, dict) else {}
    if "profiles" in fields and "weights" in fields:
        if not is_discrete(game):
            return as_cloud(PointCloud(fields["profiles"], fields["weights"], game.sizes), game.action_sets)
        if fields.get("shape", list(game.shape)) != list(game.shape):
            raise InputError(f"the distribution has shape {fields['shape']}, but the game has {game.shape}")
        return JointDistribution(fields["profiles"], fields["weights"], game.shape)
    if "strategies" in fields:
        return _strategies(fields["strategies"], game)
    if "distribution" in fields and is_discrete(game):
        return as_distribution(fields["distribution"], game.shape)
    raise InputError(
        'expected a list, or an object with "profiles" and "weights", "distribution" or "strategies"'
    )


def _strategies(given: Any, game: Game) -> list[Floats]:
    if is_bayesian(game):
        return game.checked_strategies(given)
    if is_discrete(game):
        return as_strategies(given, game.shape)
    return [points[0] for points in as_profile(given, game.action_sets).points]


def _from_lists(lists: Sequence[Any], game: Game) -> Play:
    if game.bayesian or not is_discrete(game):
        return _strategies(lists, game)
    parts = [finite_array(part, "probabilities") for part in lists]
    if are_strategies(parts, game.players):
        return _strategies(parts, game)
    return as_distribution(parts, game.shape)
