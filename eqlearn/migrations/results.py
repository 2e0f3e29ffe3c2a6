"""Saved results of format 1. Fields that came later have defaults, so little is left to do."""

from typing import Any


def upgraded_result(result: Any) -> Any:
    """Give an `ApproximateNash` its labels, which format 1 kept only in the outline of its game."""
    if not isinstance(result, dict) or "ApproximateNash" not in result:
        return result
    fields = result["ApproximateNash"]
    game = fields["game"]["game"]
    labels = game.get("action_labels")
    names = {
        "players": {"tuple": game["player_labels"]},
        "actions": labels and {"tuple": [{"tuple": actions} for actions in labels]},
        "discrete": game["kind"] != "continuous",
    }
    return {"ApproximateNash": {"names": {"Names": names}, **fields}}
