"""The document of a polymatrix game: a list of players and a list of edges."""

from collections.abc import Hashable
from typing import Any

from eqlearn.core.errors import InputError
from eqlearn.games.base import MAX_ACTIONS
from eqlearn.games.polymatrix import PolymatrixGame
from eqlearn.io.documents import Fields
from eqlearn.io.names import given_names


def read(fields: Fields) -> PolymatrixGame:
    from networkx import DiGraph

    graph: DiGraph[Hashable] = DiGraph()
    declared = 0
    for number, entry in enumerate(fields.get("players", list, []), 1):
        with Fields(entry, f"player {number}") as player:
            node, actions = _node(player, "name"), player.get("actions", list | int, None)
            if node in graph:
                raise InputError(f"two players are called {node!r}")
            declared += max(actions, 0) if isinstance(actions, int) else 0
            if declared > MAX_ACTIONS:
                raise InputError(f"the players' actions add up to more than the limit of {MAX_ACTIONS:,}")
            graph.add_node(node, actions=actions)
    is_listed = len(graph) > 0
    for number, entry in enumerate(fields.get("edges", list), 1):
        with Fields(entry, f"edge {number}") as edge:
            ends = _node(edge, "player"), _node(edge, "opponent")
            for node in ends:
                if is_listed and node not in graph:
                    raise InputError(f"{node!r} is not among the players")
            if graph.has_edge(*ends):
                raise InputError(f"an earlier edge also pays {ends[0]!r} against {ends[1]!r}")
            graph.add_edge(*ends, payoff=edge.array("payoff"))
    build = PolymatrixGame.zero_sum if fields.get("zero_sum", bool, False) else PolymatrixGame
    return build(graph, fields.get("title", str, ""))


def _node(fields: Fields, key: str) -> Hashable:
    name = fields.get(key, str | int | list)
    node = tuple(name) if isinstance(name, list) else name
    if not _is_plain(node):
        raise InputError(f"{key} must be text, a whole number or a list of those, not {name!r:.40}")
    return node


def _is_plain(node: Hashable) -> bool:
    """Tuples name the nodes of networkx's grids."""
    return all(type(part) in {str, int} for part in (node if type(node) is tuple else [node]))


def write(game: PolymatrixGame) -> dict[str, Any]:
    names = [node if _is_plain(node) else str(node) for node in game.nodes]
    if len(set(names)) < len(names):
        raise InputError("two of the graph's nodes read the same as text; give them distinct names")
    actions = game.action_labels if "action_labels" in given_names(game) else game.shape
    return {
        "kind": "polymatrix",
        "players": [{"name": name, "actions": own} for name, own in zip(names, actions, strict=True)],
        "edges": [
            {"player": names[player], "opponent": names[opponent], "payoff": payoff.tolist()}
            for player, opponent, payoff in game.edges
        ],
    }
