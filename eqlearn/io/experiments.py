"""A whole experiment in one TOML or JSON file: the game, who learns how, the delays and the length."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from eqlearn.core.checks import one_per_player, whole_number
from eqlearn.core.errors import InputError
from eqlearn.feedback.delays import DelaysLike
from eqlearn.games.base import Game, require_game
from eqlearn.io.documents import Fields
from eqlearn.io.files import game_of_experiment, read_document, reading
from eqlearn.io.specs import parse_delays, parse_learners
from eqlearn.learners.base import LearnersLike

if TYPE_CHECKING:
    from eqlearn.engine.run import Run


@dataclass(frozen=True, eq=False)
class Experiment:
    """The arguments of `simulate`, as a file holds them.

    Parameters
    ----------
    game, rounds, learners, delays, replicas, mixed
        As in `simulate`.
    seed
        Its `rng`.
    """

    game: Game
    rounds: int
    learners: LearnersLike = None
    delays: DelaysLike = 1
    replicas: int = 1
    seed: int | None = None
    mixed: bool = False

    def run(self, **changes: object) -> "Run":
        """Play the experiment.

        Parameters
        ----------
        **changes
            Any keyword of `simulate`. It adds to the settings, or replaces one.

        Returns
        -------
        Run
        """
        from eqlearn.engine.simulate import simulate

        settings: dict[str, Any] = {**vars(self), "rng": self.seed}
        del settings["seed"]
        settings.update(changes)
        return simulate(**settings)


def load_experiment(path: str | PathLike[str], game: Game | None = None) -> Experiment:
    """Read an experiment. Loading never runs code.

    Parameters
    ----------
    path
        A `.toml` or `.json` file.
    game
        Takes the place of any game that the file gives. It may be a simulator.

    Returns
    -------
    Experiment
    """
    if game is not None:
        require_game(game)
    with reading(path) as file, Fields.versioned(read_document(file)) as fields:
        if fields.get("kind", str, "experiment") != "experiment":
            raise InputError("this is a game, not an experiment; name it in the key 'game' of one")
        given = fields.get("game", default=None)
        game = game or game_of_experiment(file, given)
        learners = _for_players(fields, "learners", game, _learner, None)
        delays = _for_players(fields, "delays", game, _delay, 1)
        seed = fields.get("seed", int, None)
        return Experiment(
            game,
            whole_number(fields.get("rounds"), "rounds"),
            learners,
            delays,
            whole_number(fields.get("replicas", default=1), "replicas"),
            None if seed is None else whole_number(seed, "seed", least=0, most=2**128),
            fields.get("mixed", bool, False),
        )


def _for_players(fields: Fields, key: str, game: Game, parse: Callable[[Any], Any], default: Any) -> Any:
    """One value, a list in the players' order, or a table by name in which `default` is for the rest."""
    given = fields.get(key, default=None)
    if given is None:
        return default
    if isinstance(given, dict):
        with Fields(given, key) as by_name:
            others = by_name.get("default", default=None)
            given = [by_name.get(name, default=others) for name in game.player_labels]
    is_list = isinstance(given, list)
    try:
        parsed = [default if own is None else parse(own) for own in given] if is_list else parse(given)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    if is_list and any(isinstance(own, list) for own in parsed):
        raise InputError(f"{key}: an entry is for one player, so it cannot hold a comma")
    one_per_player(parsed, game.players, key)
    return parsed


def _learner(spec: Any) -> Any:
    if not isinstance(spec, str):
        raise InputError(f'expected a learner as text, such as "exp3:step=0.01", not {spec!r:.40}')
    return None if spec == "default" else parse_learners(spec)


def _delay(spec: Any) -> Any:
    if not isinstance(spec, str | int | float):
        raise InputError(f'expected a number or text, such as "geometric:20", not {spec!r:.40}')
    return parse_delays(str(spec))
