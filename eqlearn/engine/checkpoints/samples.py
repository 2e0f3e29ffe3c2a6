"""A run's samples in its snapshot, which takes the place of the journal that held them."""

from eqlearn.engine.checkpoints.state import State
from eqlearn.queries.records import Batch, Calls, ProfileSummary
from eqlearn.queries.samples import Samples
from eqlearn.queries.source import PayoffSource


def captured_samples(samples: Samples) -> list[State]:
    """Their arrays never change, so none is copied."""
    samples.compact()
    return [
        {"independent": independent, "calls" if isinstance(answers, Calls) else "summary": answers._asdict()}
        for _, independent, answers in samples.batches()
    ]


def restore_samples(samples: Samples, saved: list[State], source: PayoffSource | None) -> None:
    """A run without a `source` calls no simulator from Python, and keeps no samples."""
    if source:
        for part in saved:
            answers = Calls(**part["calls"]) if "calls" in part else ProfileSummary(**part["summary"])
            samples.add(Batch(source.origin, part["independent"], answers))
