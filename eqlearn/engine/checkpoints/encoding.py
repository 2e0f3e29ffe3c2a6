"""Captured state as JSON, with each array set aside under the names that lead to it."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import numpy as np

from eqlearn.core.arrays import Array, generator_in


def encoded(value: Any, name: str, arrays: dict[str, Array]) -> Any:
    """Turn `value` into JSON, and add its arrays to `arrays`. An object with the key "$" is no dict."""

    def part(key: Any, member: Any) -> Any:
        return encoded(member, f"{name}/{quote(str(key), safe='')}", arrays)

    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"$": "array", "of": name}
    if isinstance(value, np.random.Generator):
        return {"$": "generator", "of": encoded(value.bit_generator.state, name, arrays)}
    if isinstance(value, list):
        return [part(*entry) for entry in enumerate(value)]
    if isinstance(value, tuple):
        return {"$": "tuple", "of": encoded(list(value), name, arrays)}
    if not isinstance(value, dict):
        return value
    if all(isinstance(key, str) and key != "$" for key in value):
        return {key: part(key, member) for key, member in value.items()}
    return {"$": "pairs", "of": encoded(list(map(list, value.items())), name, arrays)}


def decoded(node: Any, arrays: Mapping[str, Array]) -> Any:
    """Undo `encoded`."""
    if isinstance(node, list):
        return [decoded(member, arrays) for member in node]
    if not isinstance(node, dict):
        return node
    if "$" not in node:
        return {key: decoded(member, arrays) for key, member in node.items()}
    if node["$"] == "array":
        return arrays[node["of"]]
    builders: dict[str, Any] = {"generator": generator_in, "tuple": tuple, "pairs": dict}
    return builders[node["$"]](decoded(node["of"], arrays))
