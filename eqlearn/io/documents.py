"""TOML and JSON as tables of typed fields, with messages that say where a field is at fault."""

import json
import re
import tomllib
from collections import Counter
from types import TracebackType, UnionType
from typing import Any, Self

import tomli_w

from eqlearn.core.arrays import Floats
from eqlearn.core.checks import finite_array
from eqlearn.core.errors import InputError

VERSION = 1
REQUIRED: Any = object()

_KIND_NAMES = {str: "text", list: "a list", dict: "a table", bool: "true or false", int: "a whole number"}


def parse_toml(text: str) -> Any:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from None


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} is repeated")
    return table


def format_toml(document: dict[str, Any]) -> str:
    """With each row of numbers on one line. Line breaks in strings are escaped, so none is touched."""
    text = tomli_w.dumps(document, indent=2)
    return re.sub(
        r"\[\n((?: *+[-+\d.e]++,\n)++) *+\]", lambda row: f"[{' '.join(row[1].split())[:-1]}]", text
    )


def format_json(document: dict[str, Any]) -> str:
    return json.dumps(document, ensure_ascii=False) + "\n"


class Fields:
    """A table to read in a `with` block, at the end of which any key that was not asked for is an error."""

    def __init__(self, table: Any, where: str = "") -> None:
        self._prefix = f"{where}: " if where else ""
        if not isinstance(table, dict):
            raise InputError(f"{self._prefix}expected a table of keys and values, found {table!r:.40}")
        self._table: dict[str, Any] = table
        self._asked: dict[str, None] = {}

    @classmethod
    def versioned(cls, table: Any, where: str = "") -> Self:
        fields = cls(table, where)
        version = fields.get("version", int, VERSION)
        if version != VERSION:
            raise InputError(f"the file has format version {version}, but this eqlearn reads {VERSION}")
        return fields

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        if isinstance(error, InputError):
            raise InputError(f"{self._prefix}{error}") from None
        if error is None and (unknown := [key for key in self._table if key not in self._asked]):
            known = ", ".join(list(self._asked)[:20]) + ", ..." * (len(self._asked) > 20)
            raise InputError(f"{self._prefix}unknown key {unknown[0]!r}; the keys here are {known}")

    def get(self, key: str, kind: type | UnionType = object, default: Any = REQUIRED) -> Any:
        self._asked[key] = None
        value = self._table.get(key)
        if isinstance(value, float) and value.is_integer() and not isinstance(value, kind):
            value = int(value)
        if value is None and default is REQUIRED:
            raise InputError(f"the key {key!r} is missing; found {', '.join(self._table) or 'no keys'}")
        if value is not None and not isinstance(value, kind):
            kinds = getattr(kind, "__args__", [kind])
            wanted = " or ".join(_KIND_NAMES.get(own, "a number") for own in kinds)
            raise InputError(f"{key} must be {wanted}, not {value!r:.40}")
        return default if value is None else value

    def array(self, key: str, default: Any = REQUIRED) -> Floats:
        return finite_array(self.get(key, default=default), key)

    def names(self) -> dict[str, Any]:
        """The optional title and labels of a game."""
        labels = {key: self.get(key, list, None) for key in ("player_labels", "action_labels")}
        return {"title": self.get("title", str, ""), **labels}
