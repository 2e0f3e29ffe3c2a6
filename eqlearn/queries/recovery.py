"""Samples in the place of the checkpoint that a search wrote in release 0.1.0."""

import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eqlearn.core.archive import File, checked_path
from eqlearn.core.atomic import replacing
from eqlearn.games.base import Game
from eqlearn.migrations.journals import OldSearch
from eqlearn.queries.records import NO_KEYS, NO_STATES, Batch, Calls, Origin
from eqlearn.queries.sample_file import write_batches

_ONLY_SOME = ". Of a continuous game, 0.1.0 kept only the latest rounds of play and a few other calls"


def samples_file(checkpoint: File | None, game: Game) -> File | None:
    """Where the samples of `checkpoint=` are kept: there, or beside it if 0.1.0 wrote it."""
    if checkpoint is None or not _is_archive(checked_path(checkpoint)):
        return checkpoint
    old = OldSearch(checkpoint)
    if not game.simulated:
        return None
    if not old.samples_path.exists():
        profiles, payoffs = old.answers(game.sizes, game.discrete)
        # Nothing says which of them shared their noise, or under what version they were given.
        calls = Calls(profiles[:, None], payoffs[:, None], NO_STATES, NO_KEYS)
        batches = [Batch(replace(Origin.of(game), version=None), False, calls)] if len(profiles) else []
        with replacing(old.samples_path) as file:
            write_batches(file, batches, [])
        logging.getLogger("eqlearn").warning(
            "%s is from eqlearn 0.1.0, and is left as it was; its %d answers and all new ones go to %s%s",
            checkpoint,
            len(profiles),
            old.samples_path,
            _ONLY_SOME if old.has_snapshot else "",
        )
    return old.samples_path


def _is_archive(path: File) -> bool:
    """By how it starts. A file of samples may hold any bytes further on."""
    with suppress(OSError), Path(path).open("rb") as file:
        return file.read(2) == b"PK"
    return False
