"""Games that sample their own chance moves, from a generator inside the game object."""

from typing import Any

from eqlearn.adapters.protocols import OpenSpielGame

_SEED_PARAMETERS = ("rng_seed", "seed")


class Dealer:
    """Starts episodes. A game that samples for itself is loaded anew for each, with that episode's seed.

    Attributes
    ----------
    reseeds
        Whether `start` needs a seed.
    uncontrolled
        Whether the game samples from a generator that no seed of ours reaches.
    adds_noise
        Whether `add_noise` wraps it, which fixes each outcome's noise on first meeting that outcome.
    """

    def __init__(self, game: OpenSpielGame) -> None:
        self._game, kind = game, game.get_type()
        self._description = {**game.get_parameters(), "name": kind.short_name}
        self.adds_noise = any(layer["name"] == "add_noise" for layer in _layers(self._description))
        samples, self._seed_name = kind.chance_mode.name == "SAMPLED_STOCHASTIC", None
        if samples and not self.adds_noise:  # Loading it anew would forget the noise.
            self._seed_name = _seed_parameter(_layers(self._description)[-1]["name"])
        self.reseeds = self._seed_name is not None
        self.uncontrolled = samples and not self.reseeds

    def start(self, seed: int | None) -> Any:
        """Make an initial state."""
        if seed is None:
            return self._game.new_initial_state()
        import pyspiel

        parameters = self._seeded(self._description, seed)
        return pyspiel.load_game(parameters.pop("name"), parameters).new_initial_state()

    def _seeded(self, description: dict[str, Any], seed: int) -> dict[Any, Any]:
        if key := _wrapped_key(description):
            return {**description, key: self._seeded(description[key], seed)}
        return {**description, self._seed_name: seed}


def _wrapped_key(description: dict[str, Any]) -> str | None:
    """Find the parameter that holds the inner game of a wrapper, such as `misere(game=...)`."""
    return next(
        (key for key, inner in description.items() if isinstance(inner, dict) and "name" in inner), None
    )


def _layers(description: dict[str, Any]) -> list[dict[str, Any]]:
    """List a game's wrappers from the outside in, and then the game."""
    key = _wrapped_key(description)
    return [description, *(_layers(description[key]) if key else ())]


def _seed_parameter(name: str) -> str | None:
    import pyspiel

    accepted = {kind.short_name: kind.parameter_specification for kind in pyspiel.registered_games()}
    return next((parameter for parameter in _SEED_PARAMETERS if parameter in accepted.get(name, ())), None)
