"""Checkpoints of `simulate` in format 1, whose snapshot was the engine's graph of objects."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from eqlearn.core.arrays import Array, generator_in
from eqlearn.migrations.settings import old_digest

_FIELDS = {"urn": "sampler", "walker": "iterate", "ledger": "arm_totals", "governor": "adaptive_step"}
"""Of learners' states."""


def upgraded_checkpoint(
    header: dict[str, Any], arrays: Mapping[str, Array], settings: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any] | None, Array, list[str]]:
    """Today's header, state and journal, and the names of the `settings` that the file was not made with."""
    if header["engine"] != 1:
        raise ValueError(f"no release wrote engine version {header['engine']!r}")
    digests, state = header["settings"], None
    calls = header["witnesses"]
    if _is_adapted(settings["game"]):
        logging.getLogger("eqlearn").warning(
            "an adapter's seeds gave other episodes in 0.1.0, so the checkpoint's game goes unchecked"
        )
        calls, settings = [[]], {name: setting for name, setting in settings.items() if name != "game"}
    differing = [name for name in settings if name in digests and digests[name] != old_digest(settings[name])]
    if digests["call"] != old_digest("simulate"):
        differing = ["call"]
    if header["state"] and not differing:
        state = _state(*snapshot_objects(header["state"], arrays))
    return {**header, "calls": calls}, state, arrays["0"], differing


def _is_adapted(game: Any) -> bool:
    return type(getattr(game, "function", None)).__module__.startswith("eqlearn.adapters.")


class _Record(dict[str, Any]):
    """The attributes of an object, or the fields of a NamedTuple. It was a key of dicts."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    class_name = ""


def snapshot_objects(nodes: list[Any], arrays: Mapping[str, Array]) -> Any:
    """Each node is [kind, content], and names others by their place. The root is first."""
    built: dict[int, Any] = {}

    def visit(place: int) -> Any:
        if place not in built:
            built[place] = None  # A cycle ends here.
            built[place] = build(*nodes[place])
        return built[place]

    def record(name: str, places: Any) -> _Record:
        renamed = _FIELDS if name.startswith("eqlearn.learners.") else {}
        found = _Record((renamed.get(field, field), visit(place)) for field, place in places)
        found.class_name = name.rpartition(":")[2]
        if found.class_name == "TsallisInfState":
            found["logs"] = np.log(found["roots"])
        return found

    def build(kind: str, content: Any) -> Any:
        match kind:
            case "array":
                return arrays[str(content + 1)]
            case "generator":
                return generator_in(visit(content))
            case "dict":
                return {visit(key): visit(member) for key, member in content}
            case "list" | "step":
                return list(map(visit, content))
            case "tuple" if content[2]:
                return record(content[0], zip(content[2], content[1], strict=True))
            case "tuple":
                return tuple(map(visit, content[1]))
            case "object":
                return record(content[0], content[1].items())
        return content

    return visit(0)


def _state(
    horizon: int, played: int, total_weight: float, agenda: _Record, blocks: list[_Record], history: _Record
) -> dict[str, Any]:
    """Whatever has kept its name is passed on as it is. The engine ignores the rest."""
    plans = [
        {**plan, "outstanding": agenda["timings"][plan["scheduler"]]["outstanding"]}
        for plan in agenda["distinct_cohorts"]
    ]
    return {
        "chunk": agenda["chunk"],
        "played": played,
        "total_weight": total_weight,
        "agenda": {**agenda, "plans": plans},
        "kernels": {"hindsight": blocks[0]["tally"].get("hindsight")},
        "blocks": [
            {"players": block["seats"], "tally": block["tally"], "scoring": _scoring(block, played)}
            for block in blocks
        ],
        "history": {
            **history,
            "held": [{"totals": totals, "mass": mass} for totals, mass in history["held"]],
        },
    }


def _scoring(block: _Record, played: int) -> dict[str, Any]:
    """All that any kind of game carried from round to round. The counters follow from the rounds played."""
    scorer, *feedback = block["referees"]
    return {
        "calls": np.array([played * len(block["board"]["seeds"])]),
        "position": np.array([played]),
        "round": np.array([played + 1, 0]),
        "feedback_round": np.array([played + 1, 0]),
        "adversary": scorer,
        "rng": next(_generators(scorer), None),
        "feedback_rng": next(_generators(feedback), None),
    }


def _generators(step: Any) -> Iterator[Any]:
    """Those that a step was bound to."""
    if isinstance(step, np.random.Generator) or getattr(step, "class_name", "") == "Streams":
        yield step
    elif isinstance(step, list | tuple | dict):
        for part in step.values() if isinstance(step, dict) else step:
            yield from _generators(part)
