"""What a notebook shows of `Samples`."""

import os
from collections.abc import Iterator

import numpy as np

from eqlearn.queries.samples import Samples
from eqlearn.reports.tables import MOST_ROWS, Table

_MOST_COLUMNS = 25


def sample_tables(samples: Samples) -> Iterator[Table]:
    frame = samples.to_frame()
    versions = dict.fromkeys(batch.origin.version or "none" for batch in samples.batches())
    where = "in memory" if samples.path is None else os.fspath(samples.path)
    facts = [len(samples), len(frame), ", ".join(versions) or "none", where]
    note = "Answers count towards a bound only under the version that they were made with."
    yield Table("Samples", ["queries", "profiles", "versions", "kept"], [facts], note)
    if frame.empty:
        return
    # A player may be called "count" too, so the column is the last of that name.
    counts = frame.loc[:, frame.columns == "count"].iloc[:, -1].to_numpy()
    shown = frame.iloc[np.argsort(-counts, kind="stable")[:MOST_ROWS], :_MOST_COLUMNS]
    rows = [["none" if cell is None else cell for cell in row] for row in shown.itertuples(index=False)]
    note = "to_frame() has all rows and columns." * (shown.shape != frame.shape)
    yield Table("Most played profiles", list(shown.columns), rows, note)
