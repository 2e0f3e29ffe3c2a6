"""Samples as a DataFrame."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from eqlearn.core.arrays import Array
from eqlearn.queries.records import Batch, Origin, summed_up


def sample_table(batches: Sequence[Batch]) -> pd.DataFrame:
    alike = defaultdict(list)
    for batch in batches:
        origin = batch.origin
        alike[origin.version, origin.discrete, len(origin.sizes) if origin.discrete else origin.sizes].append(
            batch
        )
    tables = [_table(group) for group in alike.values()]
    if len(versions := [version for version, *_ in alike]) > 1 and len(set(versions)) > 1:
        tables = [table.assign(version=version) for table, version in zip(tables, versions, strict=True)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame({"count": np.zeros(0, np.int64)})


def _table(batches: list[Batch]) -> pd.DataFrame:
    whole = _union(list(dict.fromkeys(batch.origin for batch in batches)))
    summary = summed_up(batch.summary_in(whole) for batch in batches)
    profiles, counts, means, scatter = summary.select(np.lexsort(summary.profiles.T[::-1]))
    spreads = np.sqrt(scatter / np.where(counts > 1, counts - 1, np.nan)[:, None])
    columns = [*_actions(whole, profiles), ("count", counts)]
    for measure, values in ("mean", means), ("std", spreads):
        columns += [
            (f"{measure} {label}", values[:, player]) for player, label in enumerate(whole.player_labels)
        ]
    return pd.concat([pd.Series(values, name=name) for name, values in columns], axis=1)


def _union(origins: list[Origin]) -> Origin:
    """A game with every action of any of these."""
    if not origins[0].discrete or len(origins) == 1:
        return origins[0]
    by_player = zip(*(origin.names for origin in origins), strict=True)
    labels = tuple(tuple(dict.fromkeys(name for names in lists for name in names)) for lists in by_player)
    return replace(origins[-1], sizes=tuple(map(len, labels)), action_labels=labels)


def _actions(origin: Origin, profiles: Array) -> list[tuple[str, Array]]:
    if origin.discrete:
        columns = zip(origin.player_labels, origin.names, profiles.T, strict=True)
        return [(label, np.array(names, object)[actions]) for label, names, actions in columns]
    axes = [
        label if size == 1 else f"{label}[{axis}]"
        for label, size in zip(origin.player_labels, origin.sizes, strict=True)
        for axis in range(size)
    ]
    return list(zip(axes, profiles.T, strict=True))
